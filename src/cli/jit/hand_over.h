#ifndef JITSCOPE_CLI_JIT_HAND_OVER_H
#define JITSCOPE_CLI_JIT_HAND_OVER_H

/* Becomes the program behind `jitscope jit`, so that no other command has to load LLVM. Returns an exit
 * status if it cannot. */
int jitscope_jit_hand_over(char **argv);

#endif
