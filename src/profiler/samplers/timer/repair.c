#include "profiler/samplers/timer/repair.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/array.h"
#include "base/clock.h"
#include "profiler/process/process.h"
#include "profiler/samplers/timer/transfer.h"

/* The kernel's own code for "restart, unless a signal handler runs, which makes it EINTR". */
enum { ERESTARTNOHAND = 514 };

/* The calls that give EINTR at any stop, and where they take a timeout. */
static const struct timed_wait {
    uint64_t number;
    size_t argument;
    bool in_milliseconds; /* otherwise it points to a timespec */
} timed_waits[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, 3, true},
#endif
    {SYS_epoll_pwait, 3, true}, {SYS_epoll_pwait2, 3, false}, {SYS_rt_sigtimedwait, 2, false},
    {SYS_semtimedop, 3, false}, {SYS_io_getevents, 4, false},
};

static bool was_refused(const struct jitscope_thread_state *state) {
    /* close has let go of its descriptor, whatever it returns. */
    return state->result == -EINTR && state->call.number != SYS_close;
}

bool jitscope_repair_may_be_needed(const struct jitscope_thread_state *state) {
    return state->is_native && state->in_system_call && (was_refused(state) || state->result > 0);
}

static void make_call(struct jitscope_repair *repair, pid_t tid, const struct jitscope_system_call *call) {
    jitscope_thread_state_repeat_call(tid, &repair->own, call);
    repair->stage = JITSCOPE_REPAIR_ENTERING;
}

static void hand_back(struct jitscope_repair *repair, pid_t tid) {
    jitscope_thread_state_restore(tid, &repair->own);
    repair->stage = JITSCOPE_REPAIR_NONE;
}

static bool continue_transfer(struct jitscope_repair *repair, pid_t tid) {
    struct jitscope_system_call call;
    repair->piece_size =
        jitscope_transfer_continue(tid, &repair->own.call, (uint64_t)repair->own.result, &call);
    if (repair->piece_size)
        make_call(repair, tid, &call);
    return repair->piece_size;
}

/* 0 if there is none. */
static uint64_t read_timeout(pid_t tid, const struct timed_wait *wait, uint64_t argument) {
    if (wait->in_milliseconds)
        return (uint64_t)JITSCOPE_MAX((int)argument, 0) * JITSCOPE_MILLISECOND;
    struct timespec timeout = {0};
    jitscope_process_read_memory(tid, argument, &timeout, sizeof timeout);
    return timeout.tv_sec < INT32_MAX ? jitscope_clock_nanoseconds(timeout) : 0;
}

/* A timespec goes where a signal's frame would, since the program's own may be constant or shared. */
static bool write_timeout(pid_t tid, const struct timed_wait *wait, uint64_t unused_stack, uint64_t time,
                          uint64_t *argument) {
    if (wait->in_milliseconds) {
        *argument = (time + JITSCOPE_MILLISECOND - 1) / JITSCOPE_MILLISECOND;
        return true;
    }
    struct timespec timeout = {(time_t)(time / JITSCOPE_SECOND), (long)(time % JITSCOPE_SECOND)};
    *argument = unused_stack - sizeof timeout;
    return process_vm_writev(tid, &(struct iovec){&timeout, sizeof timeout}, 1,
                             &(struct iovec){(void *)*argument, sizeof timeout}, 1, 0) == sizeof timeout;
}

static bool continue_wait(struct jitscope_repair *repair, pid_t tid, const struct timed_wait *wait,
                          uint64_t time_asleep) {
    struct jitscope_system_call call = repair->own.call;
    uint64_t *argument = &call.arguments[wait->argument];
    uint64_t timeout = read_timeout(tid, wait, *argument), now = jitscope_clock_now();
    if (timeout == 0)
        return false;
    /* A sleep that has outlasted this timeout was an earlier call's. */
    if (repair->deadline == 0)
        repair->deadline = now + timeout - (time_asleep < timeout ? time_asleep : 0);
    if (!write_timeout(tid, wait, repair->own.unused_stack,
                       repair->deadline - JITSCOPE_MIN(now, repair->deadline), argument))
        return false;
    repair->piece_size = 0;
    make_call(repair, tid, &call);
    return true;
}

void jitscope_repair_begin_unattended(struct jitscope_repair *repair, pid_t tid,
                                      const struct jitscope_thread_state *state) {
    repair->own = *state;
    repair->deadline = 0;
    if (was_refused(state)) {
        repair->own.result = -ERESTARTNOHAND;
        hand_back(repair, tid);
    } else {
        continue_transfer(repair, tid);
    }
}

void jitscope_repair_begin(struct jitscope_repair *repair, pid_t tid,
                           const struct jitscope_thread_state *state, uint64_t time_asleep) {
    /* A deadline is kept only for the very call that it was worked out for. */
    if (memcmp(&repair->own.saved, &state->saved, sizeof state->saved) != 0)
        repair->deadline = 0;
    repair->own = *state;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(timed_waits) && was_refused(state); i++)
        if (timed_waits[i].number == state->call.number &&
            continue_wait(repair, tid, &timed_waits[i], time_asleep))
            return;
    jitscope_repair_begin_unattended(repair, tid, state);
}

/* If the call of ours was interrupted in its turn, the stop that follows decides what becomes of it. */
void jitscope_repair_step(struct jitscope_repair *repair, pid_t tid) {
    struct jitscope_thread_state after;
    if (repair->stage == JITSCOPE_REPAIR_ENTERING) {
        repair->stage = JITSCOPE_REPAIR_INSIDE;
        return;
    }
    if (repair->stage == JITSCOPE_REPAIR_NONE || !jitscope_thread_state_read(tid, &after))
        return;
    if (repair->piece_size == 0) {
        repair->own.result = after.result;
        if (!was_refused(&after))
            repair->deadline = 0;
    } else if (after.result > 0) {
        repair->own.result += after.result;
        if ((uint64_t)after.result == repair->piece_size && continue_transfer(repair, tid))
            return;
    }
    hand_back(repair, tid);
}

void jitscope_repair_withdraw(struct jitscope_repair *repair, pid_t tid) {
    if (repair->stage == JITSCOPE_REPAIR_ENTERING)
        hand_back(repair, tid);
    repair->stage = JITSCOPE_REPAIR_NONE;
}
