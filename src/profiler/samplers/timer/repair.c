#include "profiler/samplers/timer/repair.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/array.h"
#include "base/clock.h"
#include "profiler/process/process.h"
#include "profiler/samplers/timer/capture.h"
#include "profiler/samplers/timer/transfer.h"

enum {
    /* The kernel's own code for "restart, unless a signal handler runs, which makes it EINTR". */
    ERESTARTNOHAND = 514,
    SYSCALL_INSTRUCTION_SIZE = 2,
    RED_ZONE = 128,
};

/* The calls that give EINTR at any stop, and where they take a timeout. */
static const struct timed_wait {
    uint64_t number;
    size_t argument;
    bool in_milliseconds; /* otherwise it points to a timespec */
} timed_waits[] = {
    {SYS_epoll_wait, offsetof(struct user_regs_struct, r10), true},
    {SYS_epoll_pwait, offsetof(struct user_regs_struct, r10), true},
    {SYS_epoll_pwait2, offsetof(struct user_regs_struct, r10), false},
    {SYS_rt_sigtimedwait, offsetof(struct user_regs_struct, rdx), false},
    {SYS_semtimedop, offsetof(struct user_regs_struct, r10), false},
    {SYS_io_getevents, offsetof(struct user_regs_struct, r8), false},
};

static bool was_refused(const struct user_regs_struct *registers) {
    /* close has let go of its descriptor, whatever it returns. */
    return (int64_t)registers->rax == -EINTR && registers->orig_rax != SYS_close;
}

bool jitscope_repair_may_be_needed(const struct user_regs_struct *registers) {
    return jitscope_registers_are_64_bit(registers) && jitscope_registers_in_system_call(registers) &&
           (was_refused(registers) || (int64_t)registers->rax > 0);
}

static void make_call(struct jitscope_repair *repair, pid_t tid, struct user_regs_struct call) {
    call.rip -= SYSCALL_INSTRUCTION_SIZE;
    call.orig_rax = UINT64_MAX;
    ptrace(PTRACE_SETREGS, tid, NULL, &call);
    repair->stage = JITSCOPE_REPAIR_ENTERING;
}

static void hand_back(struct jitscope_repair *repair, pid_t tid) {
    ptrace(PTRACE_SETREGS, tid, NULL, &repair->own);
    repair->stage = JITSCOPE_REPAIR_NONE;
}

static bool continue_transfer(struct jitscope_repair *repair, pid_t tid) {
    struct user_regs_struct call;
    repair->piece_size = jitscope_transfer_continue(tid, &repair->own, &call);
    if (repair->piece_size)
        make_call(repair, tid, call);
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
static bool write_timeout(pid_t tid, const struct timed_wait *wait, uint64_t stack_pointer, uint64_t time,
                          unsigned long long *argument) {
    if (wait->in_milliseconds) {
        *argument = (time + JITSCOPE_MILLISECOND - 1) / JITSCOPE_MILLISECOND;
        return true;
    }
    struct timespec timeout = {(time_t)(time / JITSCOPE_SECOND), (long)(time % JITSCOPE_SECOND)};
    *argument = stack_pointer - RED_ZONE - sizeof timeout;
    return process_vm_writev(tid, &(struct iovec){&timeout, sizeof timeout}, 1,
                             &(struct iovec){(void *)*argument, sizeof timeout}, 1, 0) == sizeof timeout;
}

static bool continue_wait(struct jitscope_repair *repair, pid_t tid, const struct timed_wait *wait,
                          uint64_t time_asleep) {
    struct user_regs_struct call = repair->own;
    unsigned long long *argument = (void *)((char *)&call + wait->argument);
    uint64_t timeout = read_timeout(tid, wait, *argument), now = jitscope_clock_now();
    if (timeout == 0)
        return false;
    /* A sleep that has outlasted this timeout was an earlier call's. */
    if (repair->deadline == 0)
        repair->deadline = now + timeout - (time_asleep < timeout ? time_asleep : 0);
    if (!write_timeout(tid, wait, call.rsp, repair->deadline - JITSCOPE_MIN(now, repair->deadline), argument))
        return false;
    call.rax = call.orig_rax;
    repair->piece_size = 0;
    make_call(repair, tid, call);
    return true;
}

void jitscope_repair_begin_unattended(struct jitscope_repair *repair, pid_t tid,
                                      const struct user_regs_struct *registers) {
    repair->own = *registers;
    repair->deadline = 0;
    if (was_refused(registers)) {
        repair->own.rax = (uint64_t)-ERESTARTNOHAND;
        hand_back(repair, tid);
    } else {
        continue_transfer(repair, tid);
    }
}

void jitscope_repair_begin(struct jitscope_repair *repair, pid_t tid,
                           const struct user_regs_struct *registers, uint64_t time_asleep) {
    /* A deadline is kept only for the very call that it was worked out for. */
    if (memcmp(&repair->own, registers, sizeof *registers) != 0)
        repair->deadline = 0;
    repair->own = *registers;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(timed_waits) && was_refused(registers); i++)
        if (timed_waits[i].number == registers->orig_rax &&
            continue_wait(repair, tid, &timed_waits[i], time_asleep))
            return;
    jitscope_repair_begin_unattended(repair, tid, registers);
}

/* If the call of ours was interrupted in its turn, the stop that follows decides what becomes of it. */
void jitscope_repair_step(struct jitscope_repair *repair, pid_t tid) {
    struct user_regs_struct after;
    if (repair->stage == JITSCOPE_REPAIR_ENTERING) {
        repair->stage = JITSCOPE_REPAIR_INSIDE;
        return;
    }
    if (repair->stage == JITSCOPE_REPAIR_NONE || ptrace(PTRACE_GETREGS, tid, NULL, &after) < 0)
        return;
    if (repair->piece_size == 0) {
        repair->own.rax = after.rax;
        if (!was_refused(&after))
            repair->deadline = 0;
    } else if ((int64_t)after.rax > 0) {
        repair->own.rax += after.rax;
        if (after.rax == repair->piece_size && continue_transfer(repair, tid))
            return;
    }
    hand_back(repair, tid);
}

void jitscope_repair_withdraw(struct jitscope_repair *repair, pid_t tid) {
    if (repair->stage == JITSCOPE_REPAIR_ENTERING)
        hand_back(repair, tid);
    repair->stage = JITSCOPE_REPAIR_NONE;
}
