/* Waiting for descriptors, while keeping track of when they were last known to be quiet. */
#ifndef JITSCOPE_PROFILER_RECORDER_WAITER_H
#define JITSCOPE_PROFILER_RECORDER_WAITER_H

#include "profiler/recorder/source.h"

struct jitscope_waiter {
    int epoll_fd;
    int schedule_fd; /* the thread's scheduler statistics, or -1 */
    uint64_t woken;
    uint64_t not_before;
    uint64_t ticked;    /* when a wait last ended that was not cut short */
    bool was_cut_short; /* nothing became readable, and it is too early for a tick */
    struct jitscope_readiness readiness;
};

/* Returns 0 or a negative errno. */
int jitscope_waiter_open(struct jitscope_waiter *waiter);
void jitscope_waiter_close(struct jitscope_waiter *waiter);
void jitscope_waiter_watch(struct jitscope_waiter *waiter, int fd);

/* Waits for a tick at most, and for no longer than `longest`. Returns the time at which it woke. */
uint64_t jitscope_waiter_wait(struct jitscope_waiter *waiter, uint64_t longest);

#endif
