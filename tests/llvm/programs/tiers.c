/* Cases for tiering. `tiers wait` keeps each loop turning until its code has been replaced, and prints the
 * same as `tiers`, however many turns that takes. A mistake in the tier-up aborts. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "moved.h"

/* Pointers and globals from before the switch */

typedef long operation(long);

static long calls;
static const char greeting[] = "hello";

static long collatz(long value) {
    calls++;
    if (value & 1)
        return 3 * value + 1;
    return value / 2;
}

static operation *volatile early_pointer = collatz;
static const char *volatile early_greeting = greeting;

__attribute__((noinline)) static bool apply(struct watch *watch, long value) {
    static long own_calls;
    CHECK(early_pointer(value) == (value & 1 ? 3 * value + 1 : value / 2));
    CHECK(++own_calls == calls && early_pointer == collatz && early_greeting == greeting);
    return keep_going(watch);
}

static void identity(void) {
    struct watch watch = {0};
    long value = 0;
    while (apply(&watch, value))
        value++;
    CHECK(calls == value + 1);
}

/* One call that never returns until it has been replaced, with every kind of live value */

typedef int vector __attribute__((vector_size(16)));

struct big {
    long items[8];
};

__attribute__((noinline)) static struct big nested(struct big start, double step, unsigned char tag) {
    struct watch watch = {0};
    struct big *self = &start;
    __asm__("" : "+r"(self));
    vector lanes = {1, 2, 3, 4};
    long double sum = 0;
    long turns = 0;
    for (long outer = 1; outer <= 3; outer++) {
        long scale = self->items[outer] * tag;
        do {
            turns++;
            sum += step;
            lanes += (vector){1, 1, 1, 1};
            self->items[0]++;
            CHECK(scale == outer * 10 * 200);
        } while (outer == 1 && keep_going(&watch));
    }
    CHECK(self == &start && start.items[0] == turns && sum == turns * 0.5L && lanes[3] == (int)turns + 4);
    start.items[0] = 0;
    return start;
}

static void running_loop(void) {
    struct big result = nested((struct big){{0, 10, 20, 30}}, 0.5, 200);
    CHECK(result.items[0] == 0 && result.items[3] == 30);
}

/* Threads, each with a variable of its own */

static _Thread_local long own_turns = 7;

static void *turn(void *argument) {
    struct watch watch = {0};
    long *volatile address = &own_turns;
    long turns = 0;
    do {
        own_turns++;
        turns++;
    } while (keep_going(&watch));
    CHECK(own_turns == turns + 7 && address == &own_turns);
    return argument;
}

static void threads(void) {
    pthread_t others[3];
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        CHECK(pthread_create(&others[i], NULL, turn, &others[i]) == 0);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        void *result;
        CHECK(pthread_join(others[i], &result) == 0 && result == &others[i]);
    }
    CHECK(own_turns == 7);
}

/* What interpreters do, each in one long call */

/* The labels were taken in the first tier, and are used in the last. */
__attribute__((noinline)) static void threaded_code(void) {
    static void *const by_opcode[] = {&&add, &&test};
    static const int offsets[] = {0, (char *)&&end - (char *)&&add};
    struct watch watch = {0};
    void *volatile program[] = {&&add, &&twice, &&add, by_opcode[1]};
    volatile int opcode = 1;
    unsigned value = 0, place = 0;
    goto *program[place++];
add:
    value++;
    goto *program[place++];
twice:
    value *= 2;
    goto *program[place++];
test:
    CHECK(value == 3 && program[3] == by_opcode[opcode] && program[1] == &&twice);
    value = 0;
    place = 1;
    goto *((char *)&&add + offsets[!keep_going(&watch)]);
end:
    return;
}

__attribute__((noinline)) static void variadic(int count, ...) {
    struct watch watch = {0};
    va_list before, inside;
    va_start(before, count);
    CHECK(va_arg(before, int) == 7);
    do {
        va_start(inside, count);
        CHECK(va_arg(inside, int) == 7 && va_arg(inside, double) == 0.5 && count == 2);
        va_end(inside);
    } while (keep_going(&watch));
    CHECK(va_arg(before, double) == 0.5);
    va_end(before);
}

/* The first jump goes back to the frame that the call began in. */
__attribute__((noinline)) static void jumping(void) {
    static struct watch watch;
    jmp_buf before, inside;
    volatile long turns = 0, caught = 0;
    if (setjmp(before) != 0) {
        CHECK(turns == caught && turns > 0);
        return;
    }
    do {
        turns++;
        if (setjmp(inside) == 0)
            longjmp(inside, 1);
        caught++;
    } while (keep_going(&watch));
    longjmp(before, 1);
}

/* The first round's array is made in one frame, and its scope ends in the next. */
__attribute__((noinline)) static void in_scope_of_arrays(int size) {
    struct watch watch = {0};
    volatile long whole[size];
    whole[size - 1] = 0;
    for (int round = 1; round <= 100000; round++) {
        volatile char part[size * 100];
        part[0] = (char)round;
        while (round == 1 && keep_going(&watch))
            CHECK(part[0] == 1);
        whole[size - 1] += part[0] == (char)round;
    }
    CHECK(whole[size - 1] == 100000);
}

static void interpreters(void) {
    static volatile int size = 10;
    in_scope_of_arrays(size);
    threaded_code();
    variadic(2, 7, 0.5);
    jumping();
}

/* The same in short calls, beside functions that keep their first code */

static int interpret(const unsigned char *code) {
    static void *const labels[] = {&&add, &&twice, &&end};
    int value = 0;
    goto *labels[*code++];
add:
    value++;
    goto *labels[*code++];
twice:
    value *= 2;
    goto *labels[*code++];
end:
    return value;
}

static int sum_of(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    int sum = 0;
    while (count-- > 0)
        sum += va_arg(arguments, int);
    va_end(arguments);
    return sum;
}

__attribute__((noinline)) static int sum_of_rows(int size) {
    int sum = 0;
    for (int row = 1; row <= size; row++) {
        volatile int cells[row];
        cells[row - 1] = row;
        sum += cells[row - 1];
    }
    return sum;
}

__attribute__((noinline)) static int count_jumps(int wanted) {
    jmp_buf place;
    volatile int jumps = 0;
    while (jumps < wanted)
        if (setjmp(place) == 0)
            longjmp(place, ++jumps);
    return jumps;
}

__attribute__((noinline)) static long weigh(struct big copy, long index) {
    if (index > 0)
        copy.items[0] += copy.items[index];
    return copy.items[0];
}

/* Under any other name, LLVM makes a call of memset out of this loop. */
void *memset(void *s, int c, size_t n) {
    for (size_t i = 0; i < n; i++)
        ((char *)s)[i] = (char)c;
    return s;
}
static void *(*volatile fill)(void *, int, size_t) = memset;

int magnitude(int value) {
    return value < 0 ? -value : value;
}
int other_name(int value) __attribute__((alias("magnitude")));
__attribute__((weak)) int weak_name(int value) {
    return value > 1 ? value : 1;
}
__attribute__((weak)) int absent(void);

static void awkward(void) {
    static volatile int size = 3;
    struct watch watch = {0};
    struct big big = {{1, 2, 3, 4}};
    do {
        CHECK(interpret((const unsigned char[]){0, 1, 0, 1, 2}) == 6 && sum_of(size, 1, 2, 3) == 6);
        CHECK(sum_of_rows(size) == 6 && count_jumps(size) == 3 && weigh(big, size) == 5 && big.items[0] == 1);
        char bytes[64];
        CHECK(fill(bytes, size, sizeof bytes) == bytes && bytes[63] == 3);
        CHECK(other_name(-size) == 3 && weak_name(size) == 3 && !absent);
    } while (keep_going(&watch));
}

/* A child has the code */

static void forked(void) {
    pid_t child = fork();
    if (child == 0)
        exit(sum_of_rows(3));
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 6);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"identity", identity},         {"loop", running_loop}, {"threads", threads},
                 {"interpreters", interpreters}, {"awkward", awkward},   {"fork", forked}};
    must_move = argc > 1 && strcmp(argv[1], "wait") == 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cases[i].run();
        puts(cases[i].name);
        fflush(stdout);
    }
    /* The process must end although this thread does not end it. */
    pthread_exit(NULL);
}
