/* The code of one process as its mappings give it, without what any JIT has said. Zero it to start, and set
 * `serial` and the pid of `memory`. */
#ifndef JITSCOPE_PROFILER_SYMBOLS_LOADED_CODE_H
#define JITSCOPE_PROFILER_SYMBOLS_LOADED_CODE_H

#include "profiler/model/code_view.h"
#include "profiler/symbols/copied_text.h"

struct jitscope_loaded_code {
    uint64_t serial; /* no other that shares an unwind table with it has the same */
    struct jitscope_address_space space;
    struct jitscope_copied_text copied_text;
    struct jitscope_memory memory;
};

void jitscope_loaded_code_inherit(struct jitscope_loaded_code *child,
                                  const struct jitscope_loaded_code *parent);
void jitscope_loaded_code_deinit(struct jitscope_loaded_code *code);

/* Takes over the region's reference. */
void jitscope_loaded_code_map(struct jitscope_loaded_code *code, struct jitscope_region region);

/* `region` is the one that holds the address, or NULL. */
struct jitscope_file_place jitscope_loaded_code_find(struct jitscope_loaded_code *code,
                                                     const struct jitscope_region *region, uint64_t address);

/* For a sample taken at `time`. */
struct jitscope_code_view jitscope_loaded_code_view(struct jitscope_loaded_code *code, uint64_t time);

#endif
