/* What a function that is not the program's own is doing, in words that the program's author knows. */
#ifndef JITSCOPE_PROFILER_VM_PURPOSE_H
#define JITSCOPE_PROFILER_VM_PURPOSE_H

#include "profiler/vm/rules.h"

enum jitscope_vm_purpose {
    JITSCOPE_PURPOSE_NONE,
    JITSCOPE_PURPOSE_RELAYS, /* it passes a call on, or interprets the program's code, and so says nothing */
    JITSCOPE_PURPOSE_CHORE,  /* such as allocation: what it calls may say more */
    JITSCOPE_PURPOSE_OPERATION, /* what the program asked for by name, such as JSON.parse */
    JITSCOPE_PURPOSE_STARTS,    /* the VM, or loads the program's code */
    JITSCOPE_PURPOSE_COMPILES,
    JITSCOPE_PURPOSE_COLLECTS,
};

/* The module of the rules that match a thread's name, for stacks that have no symbols. */
#define JITSCOPE_VM_THREAD_MODULE "thread"

/* Its verdicts are purposes. */
struct jitscope_vm_matcher jitscope_vm_purposes(void);

#endif
