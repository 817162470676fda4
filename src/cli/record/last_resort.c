#include "cli/record/last_resort.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/must.h"
#include "cli/command/messages.h"

/* Process-wide, because any thread may run out of memory. */
static struct {
    pthread_mutex_t lock;
    pid_t process;
    struct jitscope_launch *launch;
    enum { PROGRAM_HELD, PROGRAM_RUNNING, PROGRAM_ENDED } state;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void keep_status(void) {
    if (getpid() != watch.process)
        return;
    pthread_mutex_lock(&watch.lock);
    if (watch.state == PROGRAM_ENDED)
        _exit(jitscope_launch_pass_on_status(watch.launch));
    if (watch.state == PROGRAM_RUNNING) {
        char pid[sizeof "-2147483648"];
        snprintf(pid, sizeof pid, "%d", watch.launch->pid);
        fputs("jitscope: the recording ends here, and the program goes on\n", stderr);
        execl("/proc/self/exe", "jitscope", "run", "--" JITSCOPE_AWAIT_OPTION, pid, NULL);
    }
    _exit(JITSCOPE_EXIT_CANNOT_RECORD);
}

void jitscope_last_resort_prepare(struct jitscope_launch *launch) {
    watch.process = getpid();
    watch.launch = launch;
    jitscope_must_set_last_resort(keep_status);
}

int jitscope_last_resort_release(const char *program, struct jitscope_error *error) {
    pthread_mutex_lock(&watch.lock);
    int result = jitscope_launch_release(watch.launch, program, error);
    watch.state = result < 0 ? PROGRAM_ENDED : PROGRAM_RUNNING;
    pthread_mutex_unlock(&watch.lock);
    return result;
}

bool jitscope_last_resort_poll(void) {
    pthread_mutex_lock(&watch.lock);
    bool has_ended = jitscope_launch_poll(watch.launch);
    if (has_ended)
        watch.state = PROGRAM_ENDED;
    pthread_mutex_unlock(&watch.lock);
    return has_ended;
}

int jitscope_last_resort_await(const char *pid) {
    struct jitscope_error error;
    struct jitscope_launch launch;
    pid_t child = (pid_t)strtol(pid, NULL, 10);
    if (waitid(P_PID, child, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) < 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_CANNOT_RECORD, "cannot wait for process %s: %s", pid,
                                 strerror(errno));
    if (jitscope_launch_init_for_program(&launch, pid, &error) < 0 ||
        jitscope_launch_adopt(&launch, child, &error) < 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_CANNOT_RECORD, "%s", error.message);
    while (!jitscope_launch_poll(&launch))
        poll(&(struct pollfd){launch.signal_fd, .events = POLLIN}, 1, -1);
    return jitscope_launch_pass_on_status(&launch);
}
