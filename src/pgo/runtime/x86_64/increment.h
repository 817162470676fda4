#ifndef JITSCOPE_PGO_RUNTIME_X86_64_INCREMENT_H
#define JITSCOPE_PGO_RUNTIME_X86_64_INCREMENT_H

#include <stdint.h>

/* Adds to a count that only this thread writes. One instruction, so a signal handler cannot come between the
 * load and the store; it needs no lock prefix. */
static inline void jitscope_count_increase(uint64_t *count, uint64_t amount) {
    __asm__("addq %1, %0" : "+m"(*count) : "er"(amount));
}

#endif
