/* Reads and writes that block until all their bytes have gone, and so return a short count when a thread is
 * stopped in the middle. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_TRANSFER_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_TRANSFER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

/* `call` is a thread as a system call returns a count. If the call would have gone on, this fills in the
   number and arguments of one that moves the next piece, and returns that piece's size; otherwise 0. */
uint64_t jitscope_transfer_continue(pid_t tid, const struct user_regs_struct *call,
                                    struct user_regs_struct *next_out);

#endif
