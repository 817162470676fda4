/* Turns the CPU time that threads owe into samples, so that none of it is left out.
 *
 * A thread that ends leaves some time that no sample stands for, and a short one may leave all of it. That
 * goes to the next young threads that are caught, just as if one thread had run on in their place. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_PAYMENTS_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_PAYMENTS_H

#include "profiler/samplers/timer/tracees.h"

/* Samples a stopped thread that a look had found running, and lets it go on. */
void jitscope_payments_sample(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                              const struct jitscope_thread_state *state, enum jitscope_catch_place place);

/* For a thread that has stopped after an exec, before the recorder is told. Returns the time to pay for the
   exec itself once it has been. */
uint64_t jitscope_payments_end_program(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);

/* Pays for kernel time that has no stack. */
void jitscope_payments_add_kernel_time(struct jitscope_tracees *tracees, const struct jitscope_tracee *tracee,
                                       enum jitscope_mark mark, uint32_t call, uint64_t duration);

/* Gives up on time that a thread has owed for so long that no sample could speak for it. */
void jitscope_payments_write_off(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);

/* Pays all that a thread owes, when it will get no more samples. */
void jitscope_payments_settle(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);

/* Whether a sample of the thread may stand for short threads that were missed. */
bool jitscope_payments_is_young(const struct jitscope_tracee *tracee);

/* Before each tick. */
void jitscope_payments_note_tick(struct jitscope_tracees *tracees, uint64_t now);

/* Gives up on what short threads have left, if that was long ago or the tracer is leaving. */
void jitscope_payments_expire_leftovers(struct jitscope_tracees *tracees, uint64_t now);

#endif
