#include "profiler/session/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* As shells have them. */
enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

/* Keeps our own files off descriptors 0 to 2 if those are closed. The program finds them closed again. */
static void fill_standard_descriptors(void) {
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

struct rlimit jitscope_launch_raise_file_limit(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return limit;
}

static void ready_process(struct jitscope_launch *launch, sigset_t blocked) {
    *launch = (struct jitscope_launch){.gate_fd = -1};
    fill_standard_descriptors();
    launch->file_limit = jitscope_launch_raise_file_limit();
    /* A failed write of ours must not end the run. */
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &launch->signal_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &launch->child_action);
}

static int cannot_watch(int result, struct jitscope_error *error) {
    return jitscope_error_set(error, result, "cannot watch for signals: %s", strerror(-result));
}

int jitscope_launch_init(struct jitscope_launch *launch, struct jitscope_error *error) {
    static const int watched[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(watched); i++)
        sigaddset(&signals, watched[i]);
    ready_process(launch, signals);
    launch->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    return launch->signal_fd < 0 ? cannot_watch(-errno, error) : 0;
}

int jitscope_launch_init_for_program(struct jitscope_launch *launch, const char *command,
                                     struct jitscope_error *error) {
    ready_process(launch, jitscope_relay_signals());
    int result = jitscope_witness_start(command, &launch->relay.witness);
    launch->signal_fd = result < 0 ? -1 : eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    return launch->signal_fd < 0 ? cannot_watch(result < 0 ? result : -errno, error) : 0;
}

int jitscope_launch_adopt(struct jitscope_launch *launch, pid_t pid, struct jitscope_error *error) {
    launch->pid = launch->relay.program = pid;
    launch->relay.ended_fd = launch->signal_fd;
    int result = jitscope_relay_start(&launch->relay);
    return result < 0 ? cannot_watch(result, error) : 0;
}

static void reap(struct jitscope_launch *launch) {
    jitscope_relay_join(&launch->relay);
    wait4(launch->pid, &launch->status, 0, &launch->usage);
    jitscope_witness_dismiss(&launch->relay.witness);
}

static _Noreturn void become_program(const struct jitscope_launch *launch, int gate_fd, char **command,
                                     char **variant, char **environment) {
    /* Yama lets only a process's ancestors trace it, and the timer sampler is a sibling. */
    prctl(PR_SET_PTRACER, getppid());
    bool runs_variant;
    if (send(gate_fd, "", 1, MSG_NOSIGNAL) != 1 || read(gate_fd, &runs_variant, 1) != 1)
        _exit(EXIT_FAILURE);
    setrlimit(RLIMIT_NOFILE, &launch->file_limit);
    sigaction(SIGCHLD, &launch->child_action, NULL);
    sigprocmask(SIG_SETMASK, &launch->signal_mask, NULL);
    execvpe(command[0], runs_variant ? variant : command, environment);
    int number = errno;
    send(gate_fd, &number, sizeof number, MSG_NOSIGNAL);
    _exit(number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

int jitscope_launch_fork(struct jitscope_launch *launch, char **command, char **variant,
                         const struct jitscope_environment *environment, struct jitscope_error *error) {
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) < 0)
        return jitscope_error_set(error, -errno, "cannot start %s: %s", command[0], strerror(errno));
    launch->pid = fork();
    if (launch->pid == 0) {
        close(gate[0]);
        become_program(launch, gate[1], command, variant, environment->entries.items);
    }
    int number = errno;
    close(gate[1]);
    if (launch->pid < 0) {
        close(gate[0]);
        return jitscope_error_set(error, -number, "cannot start %s: %s", command[0], strerror(number));
    }
    launch->gate_fd = gate[0];
    char ready;
    recv(launch->gate_fd, &ready, 1, 0);
    /* The child was not there for the signals that the group has had so far. */
    jitscope_witness_forget_all(&launch->relay.witness);
    int result = jitscope_launch_adopt(launch, launch->pid, error);
    if (result < 0)
        close(launch->gate_fd);
    return result;
}

/* Our copies would keep a pipe open after the program has closed its end. */
static void let_go_of_input_and_output(void) {
    int fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    dup2(fd, STDIN_FILENO);
    dup2(fd, STDOUT_FILENO);
    close(fd);
}

int jitscope_launch_release(struct jitscope_launch *launch, const char *program,
                            struct jitscope_error *error) {
    int number;
    send(launch->gate_fd, &launch->runs_variant, 1, MSG_NOSIGNAL);
    if (recv(launch->gate_fd, &number, sizeof number, MSG_WAITALL) == sizeof number) {
        jitscope_launch_abandon(launch);
        return jitscope_error_set(error, -number, "cannot run %s: %s; %s", program, strerror(number),
                                  number == ENOENT ? "check its spelling and PATH, or give its path"
                                                   : "check that it is an executable program");
    }
    close(launch->gate_fd);
    let_go_of_input_and_output();
    return 0;
}

void jitscope_launch_abandon(struct jitscope_launch *launch) {
    close(launch->gate_fd);
    reap(launch);
}

bool jitscope_launch_poll(struct jitscope_launch *launch) {
    eventfd_t count;
    if (eventfd_read(launch->signal_fd, &count) < 0)
        return false;
    reap(launch);
    close(launch->signal_fd);
    return true;
}

bool jitscope_launch_is_interrupted(const struct jitscope_launch *launch) {
    for (struct signalfd_siginfo signal; read(launch->signal_fd, &signal, sizeof signal) == sizeof signal;) {
        struct sigaction action;
        sigaction((int)signal.ssi_signo, NULL, &action);
        bool is_under_nohup = signal.ssi_signo == SIGHUP && action.sa_handler == SIG_IGN;
        if (!is_under_nohup)
            return true;
    }
    return false;
}

int jitscope_launch_pass_on_status(const struct jitscope_launch *launch) {
    if (!WIFSIGNALED(launch->status))
        return WEXITSTATUS(launch->status);
    int number = WTERMSIG(launch->status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace the program's */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return EXIT_SIGNALLED + number;
}
