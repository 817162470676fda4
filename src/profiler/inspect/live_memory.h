/* A running process's memory, as a VM's reader takes it. */
#ifndef JITSCOPE_PROFILER_INSPECT_LIVE_MEMORY_H
#define JITSCOPE_PROFILER_INSPECT_LIVE_MEMORY_H

#include <sys/types.h>

#include "profiler/vm/subject.h"

struct jitscope_live_memory {
    pid_t pid;
    pid_t tid; /* any other of its threads, for when the first has exited; or 0 */
};

/* It borrows `live`. After a read that gave nothing, errno says why. */
struct jitscope_vm_memory jitscope_live_memory_lend(struct jitscope_live_memory *live);

#endif
