/* Reads and writes that block until all their bytes have gone, and so return a short count when a thread is
 * stopped in the middle. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_TRANSFER_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_TRANSFER_H

#include "profiler/arch/thread.h"

/* `call` has moved `done` bytes. If it would have gone on, this fills in a call that moves the next piece,
   and returns that piece's size; otherwise 0. */
uint64_t jitscope_transfer_continue(pid_t tid, const struct jitscope_system_call *call, uint64_t done,
                                    struct jitscope_system_call *next_out);

#endif
