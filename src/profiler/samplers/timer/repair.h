/* Hides from a thread that tracing interrupted its system call.
 *
 * The kernel restarts most calls by itself. Some fail with EINTR instead, and a long read or write returns a
 * short count. Here the thread is made to call again for what is left, and then given back its registers with
 * the result that it would have had.
 */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_REPAIR_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_REPAIR_H

#include "profiler/arch/thread.h"

enum jitscope_repair_stage {
    JITSCOPE_REPAIR_NONE,
    JITSCOPE_REPAIR_ENTERING, /* in these two, resume the thread with PTRACE_SYSCALL */
    JITSCOPE_REPAIR_INSIDE,
};

/* Zero it to start. */
struct jitscope_repair {
    enum jitscope_repair_stage stage;
    struct jitscope_thread_state own; /* as the thread was stopped, with the result so far */
    uint64_t piece_size;              /* what the call of ours is to move; 0 if it is a wait */
    uint64_t deadline;                /* of a wait, while it is being repaired; or 0 */
};

/* Whether the thread is returning from a call with what an interruption may have caused. */
bool jitscope_repair_may_be_needed(const struct jitscope_thread_state *state);

/* For a stop that the thread would not have had untraced. A wait has had `time_asleep` of its timeout. */
void jitscope_repair_begin(struct jitscope_repair *repair, pid_t tid,
                           const struct jitscope_thread_state *state, uint64_t time_asleep);

/* The same for a tracer that is leaving: a wait starts again with its whole timeout, and needs no more stops.
 */
void jitscope_repair_begin_unattended(struct jitscope_repair *repair, pid_t tid,
                                      const struct jitscope_thread_state *state);

/* For a system-call stop. */
void jitscope_repair_step(struct jitscope_repair *repair, pid_t tid);

/* For any other stop: takes back a call of ours that has not begun. */
void jitscope_repair_withdraw(struct jitscope_repair *repair, pid_t tid);

static inline bool jitscope_repair_is_waiting(const struct jitscope_repair *repair) {
    return repair->stage != JITSCOPE_REPAIR_NONE && repair->piece_size == 0;
}

#endif
