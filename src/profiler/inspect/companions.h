/* The inspector's own handle on each mapped binary, since the resolver's thread is using the first. Zero it
 * to start. */
#ifndef JITSCOPE_PROFILER_INSPECT_COMPANIONS_H
#define JITSCOPE_PROFILER_INSPECT_COMPANIONS_H

#include "base/table.h"
#include "profiler/symbols/binary.h"
#include "profiler/vm/reader.h"

struct jitscope_companion {
    struct jitscope_binary *binary;
    const struct jitscope_vm_reader *reader; /* of the VM that it holds, or NULL */
    uint64_t last_used;
};

struct jitscope_companions {
    struct jitscope_table by_serial;
    uint64_t swept_at;
    size_t count_when_swept;
};

void jitscope_companions_free(struct jitscope_companions *companions);

/* For a binary that has an image. NULL if that cannot be opened again. It lasts until the next sweep. */
const struct jitscope_companion *jitscope_companions_find(struct jitscope_companions *companions,
                                                          struct jitscope_binary *original, uint64_t time);

/* Closes those that nothing has mapped for a while, if it is time to look. */
void jitscope_companions_sweep(struct jitscope_companions *companions, uint64_t time);

#endif
