/* The registers of a thread that ptrace has stopped, in terms that hold on any CPU.
 *
 * Each CPU's folder has a thread.c, and only that of our own is built.
 */
#ifndef JITSCOPE_PROFILER_ARCH_THREAD_H
#define JITSCOPE_PROFILER_ARCH_THREAD_H

#include <sys/types.h>
#include <sys/user.h>

#include "object/arch/arch.h"

struct jitscope_system_call {
    uint64_t number;
    uint64_t arguments[6];
};

struct jitscope_thread_state {
    uint64_t registers[JITSCOPE_REGISTER_COUNT];
    bool is_native;       /* not a 32-bit program, of which only IP and `in_system_call` are of use */
    bool in_system_call;  /* it is returning from `call`, with `result` */
    bool may_be_in_fault; /* it is about to try its instruction again, as after a page fault */
    struct jitscope_system_call call;
    int64_t result;
    uint64_t unused_stack; /* what lies below this is free, and a signal's frame would go there */
    struct user_regs_struct saved;
};

bool jitscope_thread_state_read(pid_t tid, struct jitscope_thread_state *state_out);

/* Whether its call is a clone with CLONE_UNTRACED. This holds for 32-bit programs too. */
bool jitscope_thread_state_clones_untraced(const struct jitscope_thread_state *state);

/* For a thread that was `in_system_call`: once resumed, it makes this call from the same place. */
void jitscope_thread_state_repeat_call(pid_t tid, const struct jitscope_thread_state *state,
                                       const struct jitscope_system_call *call);

/* Gives such a thread back the registers that were read, with whatever `result` now is. */
void jitscope_thread_state_restore(pid_t tid, const struct jitscope_thread_state *state);

/* For a thread that has stopped after an exec: once resumed, it makes another with these three addresses, and
   dies if that fails. Returns false if its code cannot be written. */
bool jitscope_thread_state_replace_start(pid_t tid, const struct jitscope_thread_state *state, uint64_t path,
                                         uint64_t arguments, uint64_t variables);

#endif
