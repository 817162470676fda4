/* Reads generated code out of a running process. Set `pid` and `time`, and zero the rest.
 *
 * Samples are resolved a little late, so the pages last read stand in for a process that has just exited.
 */
#ifndef JITSCOPE_PROFILER_PROCESS_MEMORY_H
#define JITSCOPE_PROFILER_PROCESS_MEMORY_H

#include <stdint.h>
#include <sys/types.h>

struct jitscope_memory {
    pid_t pid;
    uint64_t time; /* of the sample that the code is wanted for */
    struct jitscope_memory_page *pages;
};

void jitscope_memory_free(struct jitscope_memory *memory);

/* Returns how many of the bytes it could read.  */
size_t jitscope_memory_read(struct jitscope_memory *memory, uint64_t address, uint8_t *bytes, size_t size);

#endif
