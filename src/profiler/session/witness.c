#include "profiler/session/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "profiler/process/procfs.h"
#include "profiler/samplers/scheduling.h"

#define TITLE "witness"

enum { NOBODY = -1, NO_ANSWER = -2, LONGEST_PAUSE_MILLISECONDS = 50, PATIENCE_MILLISECONDS = 20 };

struct request {
    enum { TAKE_SIGNAL, FORGET_ALL, WATCH } kind;
    int subject; /* a signal, or a process */
};

/* `pkill` should hit the witness just when it hits the program. So it keeps the program's words, and not
   ours. */
static void take_title(const char *command) {
    char *title = program_invocation_name;
    prctl(PR_SET_NAME, TITLE);
    if (command < title + sizeof TITLE)
        return;
    memset(title, ' ', (size_t)(command - title));
    memcpy(title, TITLE, sizeof TITLE - 1);
}

/* Returns the sender of a pending signal of the set. */
static pid_t take(const sigset_t *signals) {
    siginfo_t signal;
    if (sigtimedwait(signals, &signal, &(struct timespec){0}) < 0)
        return NOBODY;
    return signal.si_code <= SI_USER ? signal.si_pid : 0;
}

static pid_t answer(const struct request *request) {
    sigset_t signals;
    sigemptyset(&signals);
    if (request->kind == TAKE_SIGNAL)
        sigaddset(&signals, request->subject);
    else if (request->kind == FORGET_ALL)
        sigfillset(&signals);
    pid_t sender = take(&signals);
    while (request->kind == FORGET_ALL && sender != NOBODY)
        sender = take(&signals);
    return sender;
}

/* The first thread may have exited before the others. A traced thread has a letter of its own. */
static bool is_stopped(pid_t pid) {
    struct jitscope_thread_ids threads = jitscope_procfs_threads(pid);
    struct jitscope_thread_stat stat;
    size_t i = 0;
    while (i < threads.list.count && !jitscope_procfs_stat(pid, threads.list.items[i], &stat))
        i++;
    free(threads.list.items);
    return i < threads.list.count && (stat.state == 'T' || stat.state == 't');
}

/* Only a parent is told that a process has been continued, so this has to look. */
static void watch_until_asked(pid_t program) {
    struct pollfd socket = {STDIN_FILENO, .events = POLLIN};
    for (int pause = 1; poll(&socket, 1, pause) == 0;
         pause = JITSCOPE_MIN(pause + 1, LONGEST_PAUSE_MILLISECONDS))
        if (!is_stopped(program))
            kill(getppid(), SIGCONT);
}

static _Noreturn void serve(int socket, const char *command) {
    take_title(command);
    jitscope_scheduling_request_low_latency();
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (struct request request; recv(STDIN_FILENO, &request, sizeof request, 0) == sizeof request;) {
        pid_t sender = answer(&request);
        send(STDIN_FILENO, &sender, sizeof sender, MSG_NOSIGNAL);
        if (request.kind == WATCH && request.subject)
            watch_until_asked(request.subject);
    }
    _exit(0);
}

int jitscope_witness_start(const char *command, struct jitscope_witness *witness_out) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    sigset_t all, ours;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &ours);
    pid_t pid = fork();
    if (pid == 0)
        serve(ends[1], command);
    int result = pid < 0 ? -errno : 0;
    sigprocmask(SIG_SETMASK, &ours, NULL);
    close(ends[1]);
    if (result < 0)
        close(ends[0]);
    else
        *witness_out = (struct jitscope_witness){pid, ends[0]};
    return result;
}

void jitscope_witness_dismiss(struct jitscope_witness *witness) {
    if (!witness->pid)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    close(witness->socket);
    witness->pid = 0;
}

/* SIGSTOP for the group stops the witness too, and a later SIGCONT may be for us alone. */
static bool revive(const struct jitscope_witness *witness) {
    siginfo_t change = {0};
    waitid(P_PID, (id_t)witness->pid, &change, WSTOPPED | WNOHANG);
    return change.si_pid && kill(witness->pid, SIGCONT) == 0;
}

static pid_t exchange(const struct jitscope_witness *witness, struct request request, bool *was_revived) {
    if (!witness->pid || send(witness->socket, &request, sizeof request, MSG_NOSIGNAL) < 0)
        return NO_ANSWER;
    while (poll(&(struct pollfd){witness->socket, .events = POLLIN}, 1, PATIENCE_MILLISECONDS) == 0)
        *was_revived |= revive(witness);
    pid_t sender;
    return recv(witness->socket, &sender, sizeof sender, 0) == sizeof sender ? sender : NO_ANSWER;
}

static pid_t ask(const struct jitscope_witness *witness, struct request request) {
    bool was_revived = false;
    pid_t sender = exchange(witness, request, &was_revived);
    while (was_revived) {
        was_revived = false;
        exchange(witness, (struct request){TAKE_SIGNAL, SIGCONT}, &was_revived);
        if (request.kind == WATCH) /* which that has ended */
            sender = exchange(witness, request, &was_revived);
    }
    return sender;
}

/* The kernel signals a group's members one by one, under a lock which this call takes too. */
static void await_group_signals(void) {
    setpgid(0, getpgrp());
}

bool jitscope_witness_has_seen(const struct jitscope_witness *witness, int number, pid_t sender) {
    await_group_signals();
    bool has_seen = ask(witness, (struct request){TAKE_SIGNAL, number}) == sender;
    await_group_signals();
    return has_seen;
}

void jitscope_witness_forget_all(const struct jitscope_witness *witness) {
    ask(witness, (struct request){.kind = FORGET_ALL});
}

bool jitscope_witness_watch(const struct jitscope_witness *witness, pid_t program) {
    return ask(witness, (struct request){WATCH, program}) != NO_ANSWER;
}

void jitscope_witness_stop_watching(const struct jitscope_witness *witness) {
    jitscope_witness_watch(witness, 0);
}
