#include "profiler/session/relay.h"

#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "profiler/samplers/scheduling.h"

/* `timeout` and systemd signal their child first, and then its whole group. So a signal for us alone is held
   for this long, in case the program is about to get its own. */
#define HOLD (20 * JITSCOPE_MILLISECOND)

/* Nothing tells us when the program leaves our process group. */
#define LOOK_INTERVAL (50 * JITSCOPE_MILLISECOND)

enum { STACK_SIZE = 256 << 10 };

sigset_t jitscope_relay_signals(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(faults); i++)
        sigdelset(&signals, faults[i]);
    return signals;
}

static sigset_t set_of(int number) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    return signals;
}

/* A program that asks for a group of its own, as `timeout` does, would have stayed in ours if it had been its
   leader in our place. */
static bool has_split_our_group(const struct jitscope_relay *relay) {
    return getpgrp() == getpid() && getpgid(relay->program) == relay->program;
}

static bool is_same(const struct jitscope_held_signal *a, const struct jitscope_held_signal *b) {
    return a->number == b->number && a->sender == b->sender;
}

static bool is_stop(int number) {
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool undoes(int later, int earlier) {
    return (later == SIGCONT && is_stop(earlier)) || (is_stop(later) && earlier == SIGCONT);
}

/* For a signal that went to the whole group. */
static void supersede(struct jitscope_relay *relay, const struct jitscope_held_signal *signal) {
    size_t kept = 0;
    for (size_t i = 0; i < relay->held_count; i++) {
        const struct jitscope_held_signal *held = &relay->held[i];
        if (!(is_same(held, signal) && signal->number < SIGRTMIN) && !undoes(signal->number, held->number))
            relay->held[kept++] = *held;
    }
    relay->held_count = kept;
    if (has_split_our_group(relay))
        killpg(relay->program, signal->number);
}

static void release_oldest(struct jitscope_relay *relay) {
    struct jitscope_held_signal signal = relay->held[0];
    memmove(relay->held, relay->held + 1, --relay->held_count * sizeof signal);
    if (signal.number < SIGRTMIN &&
        jitscope_witness_has_seen(&relay->witness, signal.number, signal.sender)) {
        /* The group was signalled while it was held, so our own copy may be waiting too. */
        sigset_t only = set_of(signal.number);
        sigtimedwait(&only, NULL, &(struct timespec){0});
        supersede(relay, &signal);
    } else if (signal.has_value) {
        sigqueue(relay->program, signal.number, signal.value);
    } else {
        kill(relay->program, signal.number);
    }
}

/* A repeat that came before the witness was asked has merged with the first there, but not here. */
static bool went_to_group(const struct jitscope_relay *relay, const struct jitscope_held_signal *signal) {
    if (!jitscope_witness_has_seen(&relay->witness, signal->number, signal->sender))
        return false;
    sigset_t only = set_of(signal->number);
    while (signal->number < SIGRTMIN && sigtimedwait(&only, NULL, &(struct timespec){0}) > 0)
        jitscope_witness_has_seen(&relay->witness, signal->number, signal->sender);
    return true;
}

/* The program's own are for its parent, and the limit on CPU time is counted for each process. */
static bool is_meant_for_us(const struct jitscope_relay *relay, const struct jitscope_held_signal *signal) {
    return signal->sender ? signal->sender == relay->program : signal->number == SIGXCPU;
}

static void take(struct jitscope_relay *relay, const siginfo_t *info) {
    struct jitscope_held_signal signal = {.number = info->si_signo,
                                          .sender = info->si_code <= SI_USER ? info->si_pid : 0,
                                          .has_value = info->si_code == SI_QUEUE,
                                          .value = info->si_value,
                                          .due = jitscope_clock_now() + HOLD};
    bool is_our_own = signal.sender && (signal.sender == getpid() || signal.sender == relay->witness.pid);
    if (signal.number == SIGCHLD || is_our_own)
        return;
    if (went_to_group(relay, &signal)) {
        supersede(relay, &signal);
    } else if (!is_meant_for_us(relay, &signal)) {
        if (relay->held_count == JITSCOPE_RELAY_MOST_HELD)
            release_oldest(relay);
        relay->held[relay->held_count++] = signal;
    }
}

/* Waits for signals until there is something else to do, and takes all that have come. */
static void take_signals(struct jitscope_relay *relay) {
    uint64_t now = jitscope_clock_now();
    uint64_t until = relay->held_count ? JITSCOPE_MAX(relay->held[0].due, now) : now + LOOK_INTERVAL;
    struct timespec wait = {.tv_nsec = (long)(until - now)};
    sigset_t signals = jitscope_relay_signals();
    siginfo_t info;
    for (int i = 0; i < JITSCOPE_RELAY_MOST_HELD && sigtimedwait(&signals, &info, &wait) > 0; i++) {
        take(relay, &info);
        wait.tv_nsec = 0;
    }
    while (relay->held_count && relay->held[0].due <= jitscope_clock_now())
        release_oldest(relay);
}

/* Returns once we have been continued. A shell tells its user which signal it was. */
static void stop_like_program(const struct jitscope_relay *relay, int number) {
    sigset_t only = set_of(number), pending;
    if (!jitscope_witness_watch(&relay->witness, relay->program))
        return;
    signal(number, SIG_DFL);
    /* Stopping would discard a SIGCONT that we have yet to pass on. */
    if (sigpending(&pending) == 0 && !sigismember(&pending, SIGCONT)) {
        raise(number);
        pthread_sigmask(SIG_UNBLOCK, &only, NULL);
        pthread_sigmask(SIG_BLOCK, &only, NULL);
    }
    jitscope_witness_stop_watching(&relay->witness);
}

/* Returns whether the terminal was the one group's, and is now the other's. */
static bool pass_terminal(pid_t from, pid_t to) {
    int fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_passed = tcgetpgrp(fd) == from && tcsetpgrp(fd, to) == 0;
    close(fd);
    return is_passed;
}

/* The rest of a pipeline is in our group, and may need the terminal itself. */
static void lend_terminal(const struct jitscope_relay *relay) {
    /* Its group has been stopped if it tried the terminal before this. */
    if (!relay->is_in_pipeline && has_split_our_group(relay) && pass_terminal(getpid(), relay->program))
        killpg(relay->program, SIGCONT);
}

static bool has_ended(pid_t program) {
    siginfo_t change = {0};
    return waitid(P_PID, (id_t)program, &change, WEXITED | WNOHANG | WNOWAIT) < 0 || change.si_pid;
}

static void *run(void *context) {
    struct jitscope_relay *relay = context;
    jitscope_scheduling_request_low_latency();
    for (; !has_ended(relay->program); take_signals(relay)) {
        lend_terminal(relay);
        siginfo_t change = {0};
        /* A signal that is held may be the one that continues it. */
        if (!relay->held_count &&
            waitid(P_PID, (id_t)relay->program, &change, WSTOPPED | WNOHANG | WNOWAIT) == 0 && change.si_pid)
            stop_like_program(relay, change.si_status);
    }
    if (has_split_our_group(relay))
        pass_terminal(relay->program, getpid());
    eventfd_write(relay->ended_fd, 1);
    return NULL;
}

static bool is_pipe(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

int jitscope_relay_start(struct jitscope_relay *relay) {
    relay->is_in_pipeline = is_pipe(STDOUT_FILENO) || is_pipe(STDERR_FILENO);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int result = pthread_create(&relay->thread, &attributes, run, relay);
    pthread_attr_destroy(&attributes);
    return -result;
}

void jitscope_relay_join(struct jitscope_relay *relay) {
    pthread_join(relay->thread, NULL);
}
