/* perf's map file: one line of "START SIZE NAME" for each run of code, the numbers in hex. */
#ifndef JITSCOPE_FORMAT_PROFILER_PERFMAP_H
#define JITSCOPE_FORMAT_PROFILER_PERFMAP_H

#include "base/buffer.h"
#include "base/error.h"

struct jitscope_perfmap_entry {
    uint64_t address;
    uint64_t size;    /* may be 0 */
    const char *name; /* points into the line, so it has no NUL after it; none inside it either */
    size_t name_length;
};

/* Parses one line, with or without its line ending. Returns 1 for an entry, 0 for a blank line, or -EINVAL.
 */
int jitscope_perfmap_parse_line(const char *line, size_t length, struct jitscope_error *error,
                                struct jitscope_perfmap_entry *entry_out);

/* Appends exactly one line, whatever the name holds. */
void jitscope_perfmap_write_line(struct jitscope_buffer *buffer, uint64_t address, uint64_t size,
                                 const char *name);

#endif
