/* Ways in which JIT code changes under a profiler. usage: scenarios NAME
 * Every function that is run gets the same CPU time for each time that it is run. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../workloads/toy_jit.h"

enum { TURN_MS = 60, PAGE = 4096, LINE_BIAS = 0x40 };
#define FIXED_ADDRESS ((void *)0x200000000)

static struct toy_jit jit;
static const char *program;

static uint64_t compile(struct toy_jit *engine, uint8_t *code, const char *name) {
    toy_generate(code);
    return toy_announce(engine, code, name);
}

static void compile_and_run(struct toy_jit *engine, uint8_t *code, const char *name) {
    compile(engine, code, name);
    toy_run_for(code, TURN_MS);
}

static void move(void) {
    uint8_t *first = toy_allocate(NULL, 2), *second = first + TOY_STRIDE;
    toy_open_dump(&jit, ".", 0);
    uint64_t index = compile(&jit, first, "moved");
    toy_run_for(first, TURN_MS);
    memcpy(second, first, TOY_SIZE);
    toy_announce_move(&jit, index, first, second);
    toy_run_for(second, TURN_MS);
    toy_run_for(first, TURN_MS); /* what is left there is nobody's */
    compile_and_run(&jit, first, "successor");
}

static void protect(void) {
    uint8_t *code = toy_allocate(NULL, 1);
    toy_open_dump(&jit, ".", 0);
    toy_require(mprotect(code, PAGE, PROT_READ | PROT_WRITE) == 0, "mprotect");
    compile(&jit, code, "protected");
    for (int turn = 0; turn < 2; turn++) {
        toy_require(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0, "mprotect");
        toy_run_for(code, TURN_MS);
        toy_require(mprotect(code, PAGE, PROT_READ | PROT_WRITE) == 0, "mprotect");
    }
}

/* The child goes on writing to its parent's dump, but opens a map of its own. */
static void fork_with(bool map) {
    uint8_t *inherited = toy_allocate(NULL, 2), *contested = inherited + TOY_STRIDE;
    if (map)
        toy_open_map(&jit);
    else
        toy_open_dump(&jit, ".", 0);
    compile(&jit, inherited, "inherited");
    toy_run_for(inherited, 1);
    usleep(50000); /* a map's line has no time of its own to show that it came before the fork */
    if (fork() == 0) {
        if (map)
            toy_open_map(&jit);
        compile_and_run(&jit, contested, "in_child");
        toy_run_for(inherited, TURN_MS);
        _exit(0);
    }
    usleep(50000);
    compile(&jit, inherited, "replaced_in_parent");
    compile_and_run(&jit, contested, "in_parent");
    wait(NULL);
}

static void fork_with_dump(void) {
    fork_with(false);
}

static void fork_with_map(void) {
    fork_with(true);
}

static void before_exec(void) {
    toy_open_dump(&jit, ".", 0);
    compile_and_run(&jit, toy_allocate(FIXED_ADDRESS, 1), "before_exec");
    execl(program, program, "after-exec", (char *)NULL);
}

static void after_exec(void) {
    uint8_t *code = toy_allocate(FIXED_ADDRESS, 1);
    toy_generate(code);
    toy_run_for(code, TURN_MS);
    toy_open_dump(&jit, ".", 0);
    compile_and_run(&jit, code, "after_exec");
}

static void three_jits(void) {
    struct toy_jit biased = {.line_bias = LINE_BIAS}, mapped = {0};
    uint8_t *code = toy_allocate(NULL, 3);
    mkdir("other", S_IRWXU);
    toy_open_dump(&jit, ".", 0);
    toy_open_dump(&biased, "other", 0);
    toy_open_map(&mapped);
    compile_and_run(&biased, code, "biased");
    compile_and_run(&jit, code + TOY_STRIDE, "unbiased");
    compile_and_run(&mapped, code + 2 * TOY_STRIDE, "mapped");
}

static void memfd(void) {
    int fd = memfd_create("code", 0);
    toy_require(fd >= 0 && ftruncate(fd, PAGE) == 0, "memfd_create");
    uint8_t *writable = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    uint8_t *runnable = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
    toy_require(writable != MAP_FAILED && runnable != MAP_FAILED, "mmap");
    toy_open_map(&jit);
    toy_generate(writable);
    toy_announce(&jit, runnable, "in_memfd");
    toy_run_for(runnable, TURN_MS);
}

static void in_tmp(void) {
    struct toy_jit mapped = {0};
    uint8_t *code = toy_allocate(NULL, 2);
    usleep(100000); /* so that the recorder can see into the namespace even on a busy machine */
    toy_open_dump(&jit, "/tmp", 0);
    toy_open_map(&mapped);
    compile_and_run(&jit, code, "dumped");
    compile_and_run(&mapped, code + TOY_STRIDE, "mapped");
}

static void *run_thread(void *code) {
    pthread_setname_np(pthread_self(), "worker");
    toy_run_for(code, TURN_MS);
    return NULL;
}

static void threads(void) {
    uint8_t *code = toy_allocate(NULL, 2);
    toy_open_dump(&jit, ".", 0);
    compile(&jit, code, "on_worker");
    pthread_t thread;
    toy_require(pthread_create(&thread, NULL, run_thread, code) == 0, "pthread_create");
    compile_and_run(&jit, code + TOY_STRIDE, "on_main");
    pthread_join(thread, NULL);
}

static void buffered_map(void) {
    uint8_t *code = toy_allocate(NULL, 2);
    jit.buffers_map = true;
    toy_open_map(&jit);
    compile_and_run(&jit, code, "first");
    compile_and_run(&jit, code, "second");
    compile_and_run(&jit, code + TOY_STRIDE, "alone");
}

static void wall_clock(void) {
    jit.wall_clock = true;
    toy_open_dump(&jit, ".", 0);
    compile_and_run(&jit, toy_allocate(NULL, 1), "stamped_wrongly");
}

/* Whatever map there is was put there by the test. */
static void silent(void) {
    uint8_t *code = toy_allocate(FIXED_ADDRESS, 1);
    toy_generate(code);
    toy_run_for(code, TURN_MS);
}

/* The map is a copy of the file `planted`. One that was written before the exec would be another program's.
 */
static void copied_map(void) {
    FILE *planted = fopen("planted", "r");
    toy_require(planted, "planted");
    toy_open_map(&jit);
    for (int byte; (byte = getc(planted)) != EOF;)
        putc(byte, jit.map);
    fclose(planted);
    fflush(jit.map);
    silent();
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"move", move},
                     {"mprotect", protect},
                     {"fork-dump", fork_with_dump},
                     {"fork-map", fork_with_map},
                     {"exec", before_exec},
                     {"after-exec", after_exec},
                     {"three-jits", three_jits},
                     {"memfd", memfd},
                     {"in-tmp", in_tmp},
                     {"threads", threads},
                     {"buffered-map", buffered_map},
                     {"wall-clock", wall_clock},
                     {"copied-map", copied_map},
                     {"silent", silent}};
    program = argv[0];
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
