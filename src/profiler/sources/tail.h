/* Follows a file that another process appends to, and notices when it is written again from the start. */
#ifndef JITSCOPE_PROFILER_SOURCES_TAIL_H
#define JITSCOPE_PROFILER_SOURCES_TAIL_H

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/reader.h"

enum { JITSCOPE_TAIL_MEMORY = 32 };

/* Set `fd` and zero the rest. */
struct jitscope_tail {
    int fd;
    uint64_t offset;                          /* of the first byte not yet consumed */
    uint8_t last_bytes[JITSCOPE_TAIL_MEMORY]; /* those just before it */
    size_t last_size;
};

/* Reads up to `limit` unconsumed bytes into `scratch`. Returns false if what was consumed is no longer there;
   the tail is then back at the file's start, and `bytes_out` is empty. */
bool jitscope_tail_read(struct jitscope_tail *tail, size_t limit, struct jitscope_buffer *scratch,
                        struct jitscope_reader *bytes_out);

/* Consumes what has been taken from the reader. */
void jitscope_tail_consume(struct jitscope_tail *tail, const struct jitscope_reader *bytes);

/* Passes over what the file holds now. */
void jitscope_tail_skip(struct jitscope_tail *tail, uint64_t size);

/* Removes the file, if the name is still its own. */
void jitscope_tail_unlink(const struct jitscope_tail *tail, int folder_fd, const char *name);

#endif
