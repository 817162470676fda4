/* Whether a function is the program's own, and what it means that it is on the stack of a waiting thread. */
#ifndef JITSCOPE_PROFILER_VM_ROLE_H
#define JITSCOPE_PROFILER_VM_ROLE_H

#include "profiler/vm/rules.h"

enum jitscope_vm_role {
    JITSCOPE_ROLE_NONE,
    JITSCOPE_ROLE_LIBRARY, /* it works and waits on behalf of its caller, as do all of the following */
    JITSCOPE_ROLE_LOCKS,   /* it waits for another thread to get out of the way */
    JITSCOPE_ROLE_LISTENS, /* it is how native threads usually wait for work, though not only for that */
    JITSCOPE_ROLE_IDLES,   /* a wait in it is for work, unless it has called the program or one of the next */
    JITSCOPE_ROLE_WORKS,   /* it does a task that the program gave to a pool */
};

/* Its verdicts are roles. */
struct jitscope_vm_matcher jitscope_vm_roles(void);

#endif
