#ifndef JITSCOPE_PGO_RUNTIME_GENERIC_INCREMENT_H
#define JITSCOPE_PGO_RUNTIME_GENERIC_INCREMENT_H

#include <stdint.h>

/* Adds to a count that only this thread writes. Atomic, so that a signal handler cannot come between the load
 * and the store. */
static inline void jitscope_count_increase(uint64_t *count, uint64_t amount) {
    __atomic_fetch_add(count, amount, __ATOMIC_RELAXED);
}

#endif
