/* undisturbed CASE: makes system calls that a tracer's stops would disturb, and fails if any result is not
 * what an untraced program gets. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"

#define REQUIRE(condition) require(condition, #condition)

enum { SIZE = 4 << 20, ROUNDS = 12, WAIT_MS = 200, PESTERING_MICROSECONDS = 10000, TURNS = 30000000 };

static unsigned sent[SIZE / sizeof(unsigned)], received[SIZE / sizeof(unsigned)];
static int ends[2];

static void require(bool holds, const char *condition) {
    if (!holds) {
        fprintf(stderr, "not so: %s (%s)\n", condition, strerror(errno));
        _exit(1);
    }
}

static void *send_in_each_way(void *unused) {
    struct iovec parts[] = {{sent, SIZE / 4}, {sent, 0}, {(char *)sent + SIZE / 4, SIZE - SIZE / 4}};
    for (int i = 0; i < ROUNDS; i += 4) {
        REQUIRE(write(ends[0], sent, SIZE) == SIZE);
        REQUIRE(writev(ends[0], parts, 3) == SIZE);
        REQUIRE(send(ends[0], sent, SIZE, 0) == SIZE);
        REQUIRE(sendmsg(ends[0], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0) == SIZE);
    }
    return unused;
}

static void transfers(void) {
    for (unsigned i = 0; i < SIZE / sizeof *sent; i++)
        sent[i] = i;
    pthread_t sender;
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
            pthread_create(&sender, NULL, send_in_each_way, NULL) == 0);
    int zeros = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < ROUNDS; i++) {
        REQUIRE(read(zeros, received, SIZE) == SIZE);
        REQUIRE(recv(ends[1], received, SIZE, MSG_WAITALL) == SIZE);
        REQUIRE(memcmp(sent, received, SIZE) == 0);
    }
    REQUIRE(getrandom(received, SIZE, 0) == SIZE);
    pthread_join(sender, NULL);
}

/* One write, which lasts until the test reads it all. */
static void long_write(void) {
    REQUIRE(write(STDOUT_FILENO, sent, SIZE) == SIZE);
    fputs("whole\n", stderr);
}

static void *pester(void *victim) {
    while (pthread_kill(*(pthread_t *)victim, SIGWINCH) == 0)
        usleep(PESTERING_MICROSECONDS);
    return NULL;
}

static void on_alarm(int signal) {
    (void)signal;
}

static bool has_waited(uint64_t *start) {
    uint64_t before = *start;
    *start = jitscope_clock_now();
    return *start - before >= WAIT_MS * JITSCOPE_MILLISECOND;
}

/* If each ignored signal started a wait's timeout again, it would never end. */
static void waits(void) {
    static pthread_t self, pesterer;
    self = pthread_self();
    REQUIRE(pthread_create(&pesterer, NULL, pester, &self) == 0);
    static const struct timespec timeout = {0, WAIT_MS * JITSCOPE_MILLISECOND};
    struct epoll_event event;
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    int epoll = epoll_create1(0);
    uint64_t start = jitscope_clock_now();
    REQUIRE(epoll_wait(epoll, &event, 1, WAIT_MS) == 0 && has_waited(&start));
    REQUIRE(sigtimedwait(&never, NULL, &timeout) < 0 && errno == EAGAIN && has_waited(&start));
    REQUIRE(nanosleep(&timeout, NULL) == 0 && has_waited(&start));

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, WAIT_MS * 1000}, {0, WAIT_MS * 1000}}, NULL);
    REQUIRE(epoll_wait(epoll, &event, 1, -1) < 0 && errno == EINTR);
}

/* Running most of the time, so that ticks often find it just entering a wait. */
static void brief_waits(void) {
    struct epoll_event event;
    int epoll = epoll_create1(0);
    for (uint64_t start = jitscope_clock_now();
         jitscope_clock_now() - start < WAIT_MS * JITSCOPE_MILLISECOND;)
        REQUIRE(epoll_pwait2(epoll, &event, 1, &(struct timespec){0, 1}, NULL) == 0);
}

/* Lets the test see that a sampler was there, since a case may spend all its time in the kernel. */
__attribute__((noinline)) static void be_sampled(void) {
    for (volatile long turn = 0; turn < TURNS; turn++)
        continue;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"transfers", transfers}, {"long-write", long_write}, {"waits", waits}, {"brief-waits", brief_waits}};
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            be_sampled();
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
