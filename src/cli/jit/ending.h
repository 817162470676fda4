/* Letting a program end as it would have, although LLVM may be at work on another thread.
 *
 * LLVM's destructors never run in this process. exit() need then not wait for a recompilation, and an exit
 * handler can call a function that has not been compiled yet. */
#ifndef JITSCOPE_CLI_JIT_ENDING_H
#define JITSCOPE_CLI_JIT_ENDING_H

/* For when the main thread leaves the others to end the process, which the tiers' thread would keep alive.
 * The tiers may be NULL. */
void jitscope_jit_stop_tiers_when_alone(void *tiers);

#endif
