#include "profiler/recorder/waiter.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "profiler/process/procfs.h"

#define TICK (25 * JITSCOPE_MILLISECOND)

enum { EVENTS_AT_ONCE = 64 };

/* Bounds the recorder's CPU use under a JIT that never stops reporting. */
#define SHORTEST_STEP JITSCOPE_MILLISECOND

/* From a write to the waiting thread's being ready to run. */
#define WAKING_TIME (100 * JITSCOPE_MICROSECOND)

int jitscope_waiter_open(struct jitscope_waiter *waiter) {
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_fd < 0)
        return -errno;
    *waiter =
        (struct jitscope_waiter){.epoll_fd = epoll_fd,
                                 .schedule_fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC),
                                 .woken = jitscope_clock_now()};
    return 0;
}

void jitscope_waiter_close(struct jitscope_waiter *waiter) {
    close(waiter->epoll_fd);
    if (waiter->schedule_fd >= 0)
        close(waiter->schedule_fd);
}

void jitscope_waiter_watch(struct jitscope_waiter *waiter, int fd) {
    /* If this fails, the tick still comes. */
    epoll_ctl(waiter->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN, .data.fd = fd});
}

static int wait_for_events(const struct jitscope_waiter *waiter, int milliseconds) {
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(waiter->epoll_fd, events, EVENTS_AT_ONCE, milliseconds);
    /* A descriptor that has hung up would be ready for ever. */
    for (int i = 0; i < count; i++)
        if (events[i].events & EPOLLHUP)
            epoll_ctl(waiter->epoll_fd, EPOLL_CTL_DEL, events[i].data.fd, NULL);
    return count;
}

/* The thread may have been left without a CPU for a while after it was woken, which is taken off here. */
static int sleep_until_readable(struct jitscope_waiter *waiter, uint64_t longest) {
    uint64_t kept_waiting = jitscope_procfs_read_queued_time(waiter->schedule_fd),
             fell_asleep = jitscope_clock_now();
    uint64_t milliseconds = JITSCOPE_MAX(JITSCOPE_MIN(longest, TICK) / JITSCOPE_MILLISECOND, 1);
    int count = wait_for_events(waiter, (int)milliseconds);
    /* An interrupted wait, as after SIGSTOP, says nothing of when the descriptors became readable. */
    if (count < 0)
        return count;
    uint64_t now = jitscope_clock_now();
    uint64_t ready = now - JITSCOPE_MIN(jitscope_procfs_read_queued_time(waiter->schedule_fd) - kept_waiting,
                                        now - fell_asleep);
    waiter->readiness.quiet_until = JITSCOPE_MAX(waiter->readiness.quiet_until, ready - WAKING_TIME);
    if (count == 1 && ready < fell_asleep + milliseconds * JITSCOPE_MILLISECOND)
        waiter->readiness.readable_by = ready;
    return count;
}

uint64_t jitscope_waiter_wait(struct jitscope_waiter *waiter, uint64_t longest) {
    waiter->readiness = (struct jitscope_readiness){waiter->woken, UINT64_MAX};
    int count = wait_for_events(waiter, 0);
    if (count == 0)
        count = sleep_until_readable(waiter, longest);
    if (jitscope_clock_now() < waiter->not_before) {
        struct timespec until = {waiter->not_before / JITSCOPE_SECOND, waiter->not_before % JITSCOPE_SECOND};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    }
    waiter->woken = jitscope_clock_now();
    if (count != 0)
        waiter->not_before = waiter->woken + SHORTEST_STEP;
    waiter->was_cut_short = count == 0 && longest < TICK && waiter->woken < waiter->ticked + TICK;
    if (!waiter->was_cut_short)
        waiter->ticked = waiter->woken;
    return waiter->woken;
}
