/* restless CASE [COUNT]: spends its time in ways that are hard to sample from outside, and prints how many
 * nanoseconds each function took, as "TRUTH NAME TIME". */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define APART __attribute__((noinline))

enum { BATCH = 4, TURNS_AT_ONCE = 20000, SMALL_STACK = 64 << 10 };

static char buffer[1 << 20];

static uint64_t cpu_time(void) {
    return jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static void tell(const char *name, uint64_t time) {
    printf("TRUTH %s %llu\n", name, (unsigned long long)time);
}

static inline __attribute__((always_inline)) void turn(int count) {
    uint64_t value = 1;
    for (int i = 0; i < count; i++) {
        value = value * value + 3;
        __asm__ volatile("" : "+r"(value));
    }
}

/* The compiler would fold functions that were the same. */
#define DEFINE_WORK(name)                                                                                    \
    APART static uint64_t name(uint64_t microseconds) {                                                      \
        uint64_t start = cpu_time(), now;                                                                    \
        while ((now = cpu_time()) - start < microseconds * JITSCOPE_MICROSECOND)                             \
            turn(TURNS_AT_ONCE + __LINE__);                                                                  \
        return now - start;                                                                                  \
    }

DEFINE_WORK(first_work)
DEFINE_WORK(second_work)
DEFINE_WORK(long_work)

/* ---- Short threads and processes ---- */

static struct { _Atomic uint64_t first, second; } * spent;

static void *live_briefly(void *unused) {
    spent->first += first_work(500);
    spent->second += second_work(500);
    return unused;
}

static void end_with_long_work(void) {
    tell("first_work", spent->first);
    tell("second_work", spent->second);
    tell("long_work", long_work((spent->first + spent->second) / JITSCOPE_MICROSECOND));
}

static void threads(int count) {
    pthread_t batch[BATCH];
    for (int started = 0; started < count; started += BATCH) {
        for (int i = 0; i < BATCH; i++)
            pthread_create(&batch[i], NULL, live_briefly, NULL);
        for (int i = 0; i < BATCH; i++)
            pthread_join(batch[i], NULL);
    }
    end_with_long_work();
}

static void forks(int count) {
    for (int i = 0; i < count; i++) {
        if (fork() == 0)
            _exit(live_briefly(NULL) != NULL);
        wait(NULL);
    }
    end_with_long_work();
}

static void bursts(int count) {
    for (int i = 0; i < count; i++) {
        live_briefly(NULL);
        usleep(3000);
    }
    end_with_long_work();
}

/* ---- Calls without pause ---- */

APART static void far_from_call(void) {
    turn(1200);
}

APART static void near_call(void) {
    turn(1201);
}

APART static void cheap_call(void) {
    syscall(SYS_getppid);
    __asm__ volatile("");
}

static uint64_t time_of(void (*function)(void)) {
    uint64_t start = cpu_time();
    for (int i = 0; i < TURNS_AT_ONCE; i++)
        function();
    return cpu_time() - start;
}

static void *call_without_pause(void *milliseconds) {
    for (uint64_t end = cpu_time() + *(int *)milliseconds * JITSCOPE_MILLISECOND; cpu_time() < end;) {
        for (int i = 0; i < TURNS_AT_ONCE; i++) {
            far_from_call();
            near_call();
            cheap_call();
        }
    }
    return NULL;
}

static void calls(int milliseconds) {
    tell("far_from_call", time_of(far_from_call));
    tell("near_call", time_of(near_call));
    tell("cheap_call", time_of(cheap_call));
    call_without_pause(&milliseconds);
}

static void calls_in_two_threads(int milliseconds) {
    pthread_t other;
    pthread_create(&other, NULL, call_without_pause, &milliseconds);
    calls(milliseconds);
    pthread_join(other, NULL);
}

/* ---- Phases, by the clock on the wall ---- */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct timespec from_now(uint64_t milliseconds) {
    uint64_t time = jitscope_clock_read(CLOCK_REALTIME) + milliseconds * JITSCOPE_MILLISECOND;
    return (struct timespec){(time_t)(time / JITSCOPE_SECOND), (long)(time % JITSCOPE_SECOND)};
}

APART static void sleeping(void) {
    usleep(40000);
    __asm__ volatile("");
}

/* It holds the lock itself, so that no other thread has a share. */
APART static void locking(void) {
    struct timespec end = from_now(30);
    pthread_mutex_timedlock(&lock, &end);
}

APART static void copying(void) {
    int zeros = open("/dev/zero", O_RDONLY);
    for (uint64_t start = cpu_time(); cpu_time() - start < 20 * JITSCOPE_MILLISECOND;)
        if (read(zeros, buffer, sizeof buffer) != sizeof buffer)
            abort();
    close(zeros);
}

APART static void computing(void) {
    long_work(10000);
    __asm__ volatile("");
}

static void phases(int count) {
    static const char *const names[] = {"sleeping", "locking", "copying", "computing"};
    static void (*const functions[])(void) = {sleeping, locking, copying, computing};
    enum { PHASES = sizeof names / sizeof *names };
    uint64_t times[PHASES] = {0};
    pthread_mutex_lock(&lock);
    for (int i = 0; i < count * PHASES; i++) {
        uint64_t start = jitscope_clock_now();
        functions[i % PHASES]();
        times[i % PHASES] += jitscope_clock_now() - start;
    }
    for (int i = 0; i < PHASES; i++)
        tell(names[i], times[i]);
}

/* ---- A crowd that sleeps ---- */

static void *sleep_for_ever(void *unused) {
    pause();
    return unused;
}

/* Each wakes once, long after it was last seen to run. */
static void *wake_once(void *number) {
    usleep(500000 + 100000 * (unsigned)(uintptr_t)number);
    spent->first += first_work(40000);
    spent->second += second_work(40000);
    return NULL;
}

static void sleepers(int count) {
    enum { WAKERS = 20 };
    pthread_t thread, wakers[WAKERS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SMALL_STACK);
    for (uintptr_t i = 0; i < WAKERS; i++) {
        pthread_create(&wakers[i], &small, wake_once, (void *)i);
        for (int j = 0; j < count / WAKERS; j++)
            pthread_create(&thread, &small, sleep_for_ever, NULL);
    }
    for (int i = 0; i < WAKERS; i++)
        pthread_join(wakers[i], NULL);
    tell("first_work", spent->first);
    tell("second_work", spent->second);
}

APART static void faults(int megabytes) {
    enum { PAGE = 4096 };
    for (int i = 0; i < megabytes; i++) {
        volatile char *pages =
            mmap(NULL, sizeof buffer, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (size_t offset = 0; offset < sizeof buffer; offset += PAGE)
            pages[offset] = 1;
        munmap((void *)pages, sizeof buffer);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(int count);
    } cases[] = {{"threads", threads},
                 {"forks", forks},
                 {"bursts", bursts},
                 {"calls", calls},
                 {"two-callers", calls_in_two_threads},
                 {"phases", phases},
                 {"sleepers", sleepers},
                 {"faults", faults}};
    spent = mmap(NULL, sizeof *spent, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; argc == 3 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run((int)strtol(argv[2], NULL, 10));
            return 0;
        }
    }
    return 2;
}
