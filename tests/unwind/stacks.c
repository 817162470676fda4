/* usage: unwind_stacks CASE MILLISECONDS
 *
 * Spends its CPU time under one known stack. Built with and without frame pointers, and with no tail calls.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <elf.h>

#include <jitscope/jitscope.h>

#include "base/clock.h"
#include "base/file.h"
#include "format/profiler/jitdump.h"

#define NEVER_INLINE __attribute__((noinline))

enum { ROUNDS = 200000, LARGER_THAN_THE_COPY = 96 * 1024, FRAME_SIZE = 1024, PAGE = 4096 };

static uint64_t duration;
static volatile long sink;

static bool has_time(void) {
    return jitscope_clock_read(CLOCK_PROCESS_CPUTIME_ID) < duration;
}

static NEVER_INLINE void spin(void) {
    for (long i = 0; i < ROUNDS; i++)
        sink = i;
}

static int compare(const void *left, const void *right) {
    return strcmp(left, right);
}

static void through_libc(void) {
    static char words[1000][16];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        snprintf(words[i], sizeof words[i], "%g", (double)random());
    qsort(words, sizeof words / sizeof *words, sizeof *words, compare);
}

static void handler(int number) {
    (void)number;
    spin();
}

static void in_handler(void) {
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
}

static void *thread_body(void *argument) {
    while (has_time())
        spin();
    return argument;
}

static void in_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, thread_body, NULL);
    pthread_join(thread, NULL);
}

static NEVER_INLINE void descend(int depth) {
    volatile uint8_t frame[FRAME_SIZE];
    frame[0] = 0;
    if (depth > 0)
        descend(depth - 1);
    else
        spin();
    sink = frame[0];
}

static void deep(void) {
    descend(LARGER_THAN_THE_COPY / FRAME_SIZE);
}

/* Generated code. Each function takes a number of rounds and a function to call, or NULL. */

typedef void (*generated)(long rounds, void (*callee)(void));

/* 1: dec %rdi; jnz 1b; ret */
static const uint8_t frameless_code[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};

/* Calls, again and again, a function that is all prologue and epilogue. */
static const uint8_t framed_code[] = {
    0x55, 0x48, 0x89, 0xe5,             /* push %rbp; mov %rsp, %rbp */
    0xe8, 0x07, 0x00, 0x00, 0x00,       /* 1: call 2f */
    0x48, 0xff, 0xcf, 0x75, 0xf6,       /* dec %rdi; jnz 1b */
    0x5d, 0xc3,                         /* pop %rbp; ret */
    0x55, 0x48, 0x89, 0xe5, 0x5d, 0xc3, /* 2: push %rbp; mov %rsp, %rbp; pop %rbp; ret */
};
enum { FRAMED_CALLEE = 16 };

/* Only unwind data gets through this: it clears the frame pointer, and leaves by a jump that cannot be
 * followed. */
static const uint8_t opaque_code[] = {
    0x55, 0x31, 0xed,                         /* push %rbp; xor %ebp, %ebp */
    0xff, 0xd6,                               /* call *%rsi */
    0x48, 0x8d, 0x05, 0x02, 0x00, 0x00, 0x00, /* lea 1f(%rip), %rax */
    0xff, 0xe0, 0x5d, 0xc3,                   /* jmp *%rax; 1: pop %rbp; ret */
};

/* For that code, at the place where a jitdump has it: straight after. */
static uint8_t opaque_eh_frame[] = {
    20,   0,    0,    0,    0,    0,  0, 0,    1,
    'z',  'R',  0,    1,    0x78, 16, 1, 0x1b, /* the CIE */
    0x0c, 7,    8,    0x90, 1,    0,  0,       /* CFA = rsp + 8; rip at CFA - 8 */
    20,   0,    0,    0,    28,   0,  0, 0,    0xd0,
    0xff, 0xff, 0xff, 16,   0,    0,  0, 0, /* the FDE: 16 bytes, 48 back */
    0x41, 0x0e, 16,   0x86, 2,    0,  0,    /* after 1 byte: CFA = rsp + 16; rbp at CFA - 16 */
    0,    0,    0,    0,
};
enum { OPAQUE_CFA_OFFSET = 43 };

static struct jitscope_agent *agent;

static uint8_t *emit(const uint8_t *code, size_t size) {
    return memcpy(mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                  code, size);
}

static void report(const char *name, const uint8_t *start, size_t size, bool with_unwind_data) {
    struct jitscope_code code = {.struct_size = sizeof code, .name = name, .start = start, .size = size};
    if (with_unwind_data) {
        code.eh_frame = opaque_eh_frame;
        code.eh_frame_size = sizeof opaque_eh_frame;
        code.eh_frame_address = (uintptr_t)start + size;
    }
    if (jitscope_code_load(agent, &code) < 0)
        errx(1, "cannot report %s", name);
}

static NEVER_INLINE void run(const uint8_t *code) {
    while (has_time())
        ((generated)code)(ROUNDS, spin);
}

/* The recorder reads code that has no unwind data from the process, some time after each sample. */
static void linger(void) {
    sleep(2);
}

static void frameless(void) {
    uint8_t *code = emit(frameless_code, sizeof frameless_code);
    report("generated", code, sizeof frameless_code, false);
    run(code);
    linger();
}

static void framed(void) {
    uint8_t *code = emit(framed_code, sizeof framed_code);
    report("generated", code, FRAMED_CALLEE, false);
    report("callee", code + FRAMED_CALLEE, sizeof framed_code - FRAMED_CALLEE, false);
    run(code);
    linger();
}

static uint8_t *emit_opaque(bool with_unwind_data) {
    uint8_t *code = emit(opaque_code, sizeof opaque_code);
    report("generated", code, sizeof opaque_code, with_unwind_data);
    return code;
}

static void with_data(void) {
    run(emit_opaque(true));
}

static void without_data(void) {
    run(emit_opaque(false));
}

static void with_wrong_data(void) {
    opaque_eh_frame[OPAQUE_CFA_OFFSET] -= sizeof(void *);
    run(emit_opaque(true));
}

static void moved(void) {
    uint8_t *code = emit_opaque(true), *place = emit(code, sizeof opaque_code);
    jitscope_code_move(agent, code, place);
    run(place);
}

/* As Python does, it keeps its jitdump's records in a buffer until it exits. */
static void with_late_jitdump(void) {
    char path[32];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
        err(1, "%s", path);
    uint8_t *code = emit(opaque_code, sizeof opaque_code);
    struct jitscope_buffer dump = {0};
    struct jitscope_jitdump_stamp stamp = {jitscope_clock_now(), getpid(), getpid()};
    jitscope_jitdump_write_header(&dump, &stamp, EM_X86_64);
    jitscope_jitdump_write_unwind(&dump, &stamp, opaque_eh_frame, sizeof opaque_eh_frame, 0);
    jitscope_jitdump_write_load(&dump, &stamp, "generated",
                                &(struct jitscope_range){(uintptr_t)code, sizeof opaque_code, code}, 0);
    run(code);
    jitscope_file_write_all(fd, dump.data, dump.size);
}

#define CASE(function)                                                                                       \
    { #function, function }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(through_libc),    CASE(in_handler), CASE(in_thread),        CASE(deep),
                 CASE(frameless),       CASE(framed),     CASE(with_data),        CASE(without_data),
                 CASE(with_wrong_data), CASE(moved),      CASE(with_late_jitdump)};
    if (argc != 3 || jitscope_agent_open(NULL, &agent) < 0)
        errx(2, "usage: unwind_stacks CASE MILLISECONDS");
    duration = strtoull(argv[2], NULL, 10) * JITSCOPE_MILLISECOND;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(cases); i++)
        while (strcmp(cases[i].name, argv[1]) == 0 && has_time())
            cases[i].run();
    return 0;
}
