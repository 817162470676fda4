/* The heap that the program inherits from its compiler. */
#ifndef JITSCOPE_CLI_JIT_HEAP_H
#define JITSCOPE_CLI_JIT_HEAP_H

/* LLVM leaves malloc with free chunks scattered over all the memory that it used. A program that allocates
 * from those misses the cache far more than a linked one does. This takes them out of use for good, and gives
 * their whole pages back to the kernel. With an allocator other than glibc's, it does nothing. */
void jitscope_jit_retire_heap(void);

#endif
