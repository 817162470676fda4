/* Lets a loop turn until the code that it runs in has been replaced, so that no test depends on timing. */
#ifndef JITSCOPE_TESTS_LLVM_MOVED_H
#define JITSCOPE_TESTS_LLVM_MOVED_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                                     \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                                  \
            abort();                                                                                         \
        }                                                                                                    \
    } while (0)

static bool must_move;

struct watch {
    int more_moves; /* after the first */
    void *caller;
    int turns_since;
};

/* The attributes keep an optimiser from inlining the call, copying it, or making it a jump. */
__attribute__((optnone, noduplicate, not_tail_called)) static bool keep_going(struct watch *watch) {
    enum { TURNS_AFTERWARDS = 1000 };
    void *caller = __builtin_return_address(0);
    if (watch->caller && caller != watch->caller)
        watch->more_moves--;
    watch->caller = caller;
    if (must_move && watch->more_moves >= 0)
        return true;
    return ++watch->turns_since < TURNS_AFTERWARDS;
}

#endif
