/* What the C++ programs of random_program.py share. Nothing here is undefined for any value: integers wrap,
 * and floating-point values stay positive and small, so that no NaN can make two right answers differ. */
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

typedef signed char i8;
typedef unsigned short u16;
typedef int i32;
typedef unsigned long u64;
typedef unsigned __int128 u128;
typedef long double quad;
typedef float float4 __attribute__((vector_size(16)));
typedef unsigned short short8 __attribute__((vector_size(16)));
typedef double double4 __attribute__((vector_size(32)));
typedef unsigned int8 __attribute__((vector_size(32)));

/* Passed in registers of both kinds. */
struct Pair {
    double real;
    i32 whole;
};

/* Passed in memory, and aligned more strictly than the stack is. */
struct alignas(32) Record {
    u64 words[3];
    float real;
    i8 tag;
};

/* The whole numbers that it holds include the bits of signalling NaNs, which a move must not quieten. */
union Pun {
    double real;
    u64 whole;
    const char *pointer;
};

static void (*tick)();
static thread_local u64 trace; /* of side effects, in their order */
static const char text[] = "pointers into this survive a change of tier";

static inline u64 mix(u64 a, u64 b) {
    a = (a ^ b) * 0x9e3779b97f4a7c15 + 1;
    return a ^ a >> 29;
}

template <class To, class From> static inline To cast(From from) {
    return __builtin_bit_cast(To, from);
}

/* Each gives a number that depends on every bit of a value. */

template <class Whole> static inline u64 bits(Whole value) {
    return (u64)value;
}
static inline u64 bits(u128 value) {
    return (u64)value + 3 * (u64)(value >> 64);
}
static inline u64 bits(float value) {
    return cast<unsigned>(value);
}
static inline u64 bits(double value) {
    return cast<u64>(value);
}
static inline u64 bits(quad value) {
    return bits((double)value) + bits((double)(value - (double)value));
}
static inline u64 bits(float4 value) {
    return bits(cast<u128>(value));
}
static inline u64 bits(short8 value) {
    return bits(cast<u128>(value));
}
static inline u64 bits(double4 value) {
    return bits(value[0]) + 3 * bits(value[1]) + 5 * bits(value[2]) + 7 * bits(value[3]);
}
static inline u64 bits(int8 value) {
    return bits(cast<double4>(value));
}
static inline u64 bits(Pair value) {
    return bits(value.real) + value.whole;
}
static inline u64 bits(Record value) {
    return value.words[0] + 3 * value.words[1] + 5 * value.words[2] + bits(value.real) + value.tag;
}
static inline u64 bits(Pun value) {
    return value.whole;
}

/* Keeps a variable in memory, and notices if it has lost its alignment. */
template <class Type> NOINLINE static void escape(Type *variable) {
    const void *volatile address = variable;
    trace = mix(trace, bits(*variable) + (u64)address % alignof(Type));
}

template <class Type> NOINLINE static Type by_value(Type value) {
    trace += bits(value);
    return value;
}

struct Guard {
    u64 value;
    ~Guard() {
        trace = mix(trace, value);
    }
};

struct Failure {
    u64 value;
};

NOINLINE static void throw_if(bool condition, u64 value) {
    Guard guard{value};
    if (condition)
        throw Failure{value};
}

NOINLINE static void jump_if(bool condition, jmp_buf place) {
    if (condition)
        longjmp(place, 1);
}

struct Shape {
    virtual u64 measure(u64 value, double scale) const = 0;
};

template <int kind> struct ShapeOf : Shape {
    u64 measure(u64 value, double scale) const override {
        return value & 1 << kind ? value * kind : bits(scale * (kind + 0.1));
    }
    static u64 transform(u64 value) {
        for (u64 turn = value % 3; turn > 0; turn--)
            value = value * (2 * kind + 3) + turn;
        return value;
    }
};

template <int kind> static const ShapeOf<kind> shape{};
static const Shape *shapes[] = {&shape<0>, &shape<1>, &shape<2>, &shape<3>};
static u64 (*transforms[])(u64) = {ShapeOf<0>::transform, ShapeOf<1>::transform, ShapeOf<2>::transform,
                                   ShapeOf<3>::transform};

/* Running */

struct Job {
    u64 (*work)(u64);
    u64 value;
    pthread_t thread;
};

static void *do_job(void *context) {
    Job *job = (Job *)context;
    job->value = job->work(job->value);
    job->value = mix(job->value, trace);
    return nullptr;
}

static void print_checksum(const char *name, u64 (*work)(u64), unsigned thread_count) {
    Job jobs[4];
    for (unsigned i = 0; i < thread_count; i++)
        jobs[i] = {work, i};
    for (unsigned i = 1; i < thread_count; i++)
        pthread_create(&jobs[i].thread, nullptr, do_job, &jobs[i]);
    do_job(&jobs[0]);
    for (unsigned i = 1; i < thread_count; i++)
        pthread_join(jobs[i].thread, nullptr);
    for (unsigned i = 0; i < thread_count; i++)
        printf("%s %016lx\n", name, jobs[i].value);
    fflush(stdout); /* so that a crash shows how far it got */
}

/* Under `jitscope jit`, the program would end before the background thread had done much. So it sleeps now
 * and then, for as long as the process is busy. A nap must span a tick of the kernel's to see that. */
static void wait_for_compiler() {
    enum { TICKS = 4096, NAP = 10000 };
    static thread_local unsigned ticks;
    if (++ticks % TICKS)
        return;
    clock_t before;
    do {
        before = clock();
        usleep(NAP);
    } while (clock() - before > NAP / 8);
}

static void do_nothing() {}

extern "C" void run(void (*host_tick)());

int main(int argc, char **) {
    run(argc > 1 ? wait_for_compiler : do_nothing);
}
