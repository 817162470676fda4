#include "pgo/runtime/kernel.h"

#include <limits.h>
#include <time.h>

#include "base/array.h"

static const int write_signals[] = {SIGXFSZ, SIGPIPE};

void jitscope_shield_raise(struct jitscope_shield *shield, bool all) {
    sigset_t blocked;
    if (all)
        sigfillset(&blocked);
    else
        sigemptyset(&blocked);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(write_signals); i++)
        sigaddset(&blocked, write_signals[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &shield->old_mask);
    sigpending(&shield->was_pending);
}

void jitscope_shield_lower(const struct jitscope_shield *shield) {
    sigset_t ours;
    sigemptyset(&ours);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(write_signals); i++)
        if (!sigismember(&shield->was_pending, write_signals[i]))
            sigaddset(&ours, write_signals[i]);
    /* libc's sigtimedwait would be a point at which the thread can be cancelled. */
    while (JITSCOPE_KERNEL(rt_sigtimedwait, &ours, NULL, &(struct timespec){0}, (long)(NSIG / CHAR_BIT)) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &shield->old_mask, NULL);
}
