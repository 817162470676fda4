/* Makes a program too large to be compiled all at once, so that each function waits for its first call. */
#ifndef JITSCOPE_TESTS_LLVM_BULK_H
#define JITSCOPE_TESTS_LLVM_BULK_H

#define BULK_TEN(code) code code code code code code code code code code

static volatile int bulk_sum;

static void never_called(void) { // NOLINT(readability-function-size)
    BULK_TEN(BULK_TEN(BULK_TEN(bulk_sum += bulk_sum ? 3 : 5;)))
}

static void (*volatile bulk_pointer)(void) = never_called;

static inline void keep_bulk(void) {
    bulk_pointer = bulk_pointer;
}

#endif
