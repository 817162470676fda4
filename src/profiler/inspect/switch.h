/* The one byte that jitscope ever writes in a profiled process: a flag of its VM's, for as long as it is
 * read. Zero it to start. */
#ifndef JITSCOPE_PROFILER_INSPECT_SWITCH_H
#define JITSCOPE_PROFILER_INSPECT_SWITCH_H

#include <sys/types.h>

#include "profiler/vm/subject.h"

struct jitscope_switch {
    uint64_t address; /* 0 unless it is set */
    /* /proc/PID/mem, which leads nowhere after an exec or an exit, whoever has the pid then. */
    int fd;
    uint64_t landmark; /* the address of the ELF header of the binary that has the flag */
};

/* Changes the byte at `address` from 0 to 1, if it can. */
bool jitscope_switch_set(struct jitscope_switch *flag, pid_t pid, uint64_t landmark, uint64_t address);

/* Changes it back, if it was set and the binary is still there. */
void jitscope_switch_restore(struct jitscope_switch *flag);

#endif
