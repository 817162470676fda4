/* Places where a function may be called for the first time, none of which may notice that it is compiled
 * there. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fenv.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bulk.h"
#include "moved.h"

/* Called through a pointer, a function is not compiled along with its caller. */
#define FRESH(function) (*(__typeof__(&(function)) volatile[]){function})

typedef double lanes __attribute__((vector_size(16)));

static double add_all(long a, long b, long c, long d, long e, long f, long g, lanes h, int count, ...) {
    va_list rest;
    va_start(rest, count);
    double sum = (double)(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g) + h[0] - h[1];
    for (int i = 1; i <= count; i++)
        sum += i * va_arg(rest, double);
    va_end(rest);
    return sum;
}

static void arguments(void) {
    CHECK(FRESH(add_all)(1, 1, 1, 1, 1, 1, 1, (lanes){5, 3}, 9, 1., 1., 1., 1., 1., 1., 1., 1., 1.) ==
          28 + 2 + 45);
}

static void check_modes(void) {
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    CHECK(errno == EDOM && fegetround() == FE_UPWARD && fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO);
    CHECK(sigismember(&blocked, SIGUSR2) && !sigismember(&blocked, SIGUSR1));
}

static void modes(void) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR2);
    sigprocmask(SIG_SETMASK, &one, NULL);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);
    errno = EDOM;
    FRESH(check_modes)();
    fesetround(FE_TONEAREST);
}

static void *on_small_stack(void *argument) {
    CHECK(argument);
    return argument;
}

static void small_stack(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 << 10);
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, &attributes, on_small_stack, &thread) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == &thread);
}

/* The test sees from the events that these two have code before main starts. */

static volatile sig_atomic_t signals;

static void note_signal(long weight) {
    if (weight)
        signals += (int)weight;
}

static void handle_signal(int number) {
    FRESH(note_signal)(number == SIGUSR1);
}

static void handlers(void) {
    signal(SIGUSR1, handle_signal);
    CHECK(raise(SIGUSR1) == 0 && signals == 1);
}

/* Optimised, each takes a few words of stack or none. In baseline code they would overflow it. */

__attribute__((noinline)) static unsigned descend(unsigned depth, unsigned sum) {
    if (depth == 0)
        return sum;
    BULK_TEN(BULK_TEN(if (bulk_sum) sum = sum * 3 + bulk_sum;))
    return FRESH(descend)(depth - 1, sum) ^ (unsigned)bulk_sum;
}

static long (*volatile bounce_pointer)(long);

static long bounce(long left) {
    return left ? bounce_pointer(left - 1) : 42;
}

static void deep_stacks(void) {
    bounce_pointer = bounce;
    CHECK(descend(50000, 9) == 9 && bounce(5000000) == 42);
}

static int in_child(void) {
    struct watch watch = {.more_moves = 1};
    while (keep_going(&watch))
        continue;
    return 5;
}

static void forked(void) {
    pid_t child = fork();
    if (child == 0)
        exit(FRESH(in_child)());
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 5);
}

static void leave_borrowed_memory(void) {
    _exit(6);
}

static void vforked(void) {
    pid_t child = vfork(); // NOLINT(clang-analyzer-unix.Vfork)
    if (child == 0)
        FRESH(leave_borrowed_memory)(); // NOLINT(clang-analyzer-unix.Vfork)
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 6);
}

static int under_the_loaders_lock(struct dl_phdr_info *library, size_t size, void *context) {
    return library && size && !context;
}

static void loader(void) {
    CHECK(dl_iterate_phdr(under_the_loaders_lock, NULL) == 1);
}

/* LLVM's instruction selector for -O0 would address memory through a vector register. */
static int read_boxed(double box) {
    union {
        double number;
        int *pointer;
    } value = {box};
    return value.pointer[1];
}

static void punned(void) {
    int items[] = {3, 4};
    union {
        int *pointer;
        double number;
    } value = {items};
    CHECK(FRESH(read_boxed)(value.number) == 4);
}

static void say_goodbye(void) {
    puts("goodbye");
}

int main(int argc, char **argv) {
    static void (*const cases[])(void) = {arguments, modes,   small_stack, handlers, deep_stacks,
                                          forked,    vforked, loader,      punned};
    must_move = argc > 1 && strcmp(argv[1], "wait") == 0;
    keep_bulk();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cases[i]();
    return atexit(say_goodbye);
}
