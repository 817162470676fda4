#include "toy_jit.h"

#include <elf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { RECORD_LOAD, RECORD_MOVE, RECORD_LINES };

struct prefix {
    uint32_t kind, size;
    uint64_t time;
};

static uint64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void toy_require(bool succeeded, const char *what) {
    if (!succeeded) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

uint8_t *toy_allocate(void *address, size_t count) {
    void *memory = mmap(address, count * TOY_STRIDE, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    toy_require(memory != MAP_FAILED, "mmap");
    return memory;
}

static void put(struct toy_jit *jit, const void *bytes, size_t size) {
    toy_require(write(fileno(jit->dump), bytes, size) == (ssize_t)size, "write");
}

void toy_open_dump(struct toy_jit *jit, const char *folder, uint32_t header_pad) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/jit-%d.dump", folder, getpid());
    jit->dump = fopen(path, "w+e");
    toy_require(jit->dump, path);
    const struct {
        uint32_t magic, version, size, machine, pad, pid;
        uint64_t time, flags;
    } header = {0x4a695444,           1, sizeof header, EM_X86_64, header_pad, (uint32_t)getpid(),
                now(CLOCK_MONOTONIC), 0};
    put(jit, &header, sizeof header);
    toy_require(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(jit->dump), 0) != MAP_FAILED, path);
}

void toy_open_map(struct toy_jit *jit) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    jit->map = fopen(path, "we");
    toy_require(jit->map, path);
}

void toy_generate(uint8_t *code) {
    enum { NOP = 0x90, LOOP_OFFSET = 80, ENTRY_SIZE = 6 };
    /* push rbp; mov rbp, rsp; jmp loop */
    static const uint8_t entry[ENTRY_SIZE] = {0x55, 0x48, 0x89, 0xe5, 0xeb, LOOP_OFFSET - ENTRY_SIZE};
    /* loop: imul rax, rax; dec rdi; jnz loop; pop rbp; ret */
    static const uint8_t loop[] = {0x48, 0x0f, 0xaf, 0xc0, 0x48, 0xff, 0xcf, 0x75, 0xf7, 0x5d, 0xc3};
    memset(code, NOP, TOY_SIZE);
    memcpy(code, entry, sizeof entry);
    memcpy(code + LOOP_OFFSET, loop, sizeof loop);
}

static struct prefix prefix(const struct toy_jit *jit, uint32_t kind, size_t size) {
    return (struct prefix){kind, (uint32_t)size, now(jit->wall_clock ? CLOCK_REALTIME : CLOCK_MONOTONIC)};
}

static void write_lines(struct toy_jit *jit, uint64_t address) {
    struct __attribute__((packed)) row {
        uint64_t address;
        uint32_t line, discriminator;
        char file[sizeof "toy.src"];
    };
    struct {
        struct prefix prefix;
        uint64_t address, count;
        struct row rows[TOY_LINES];
    } record = {prefix(jit, RECORD_LINES, sizeof record), address, TOY_LINES, {{0}}};
    for (uint32_t i = 0; i < TOY_LINES; i++)
        record.rows[i] =
            (struct row){address + jit->line_bias + i * (TOY_SIZE / TOY_LINES), i + 1, 0, "toy.src"};
    put(jit, &record, sizeof record);
}

static void write_load(struct toy_jit *jit, const uint8_t *code, const char *name) {
    struct {
        struct prefix prefix;
        uint32_t pid, tid;
        uint64_t address, code_address, size, index;
        char tail[NAME_MAX + TOY_SIZE];
    } record = {{0},
                (uint32_t)getpid(),
                (uint32_t)gettid(),
                (uintptr_t)code,
                (uintptr_t)code,
                TOY_SIZE,
                jit->next_index,
                ""};
    size_t size = (size_t)((char *)mempcpy(stpcpy(record.tail, name) + 1, code, TOY_SIZE) - (char *)&record);
    record.prefix = prefix(jit, RECORD_LOAD, size);
    put(jit, &record, jit->tears_record ? size / 2 : size);
}

uint64_t toy_announce(struct toy_jit *jit, const uint8_t *code, const char *name) {
    if (jit->dump) {
        write_lines(jit, (uintptr_t)code);
        write_load(jit, code, name);
    }
    if (jit->map && jit->tears_record)
        fprintf(jit->map, "%lx c", (unsigned long)code);
    else if (jit->map)
        fprintf(jit->map, "%lx %x %s\n", (unsigned long)code, TOY_SIZE, name);
    if (jit->map && !jit->buffers_map)
        fflush(jit->map);
    return jit->next_index++;
}

void toy_announce_move(struct toy_jit *jit, uint64_t index, const uint8_t *from, const uint8_t *to) {
    const struct {
        struct prefix prefix;
        uint32_t pid, tid;
        uint64_t address, from, to, size, index;
    } record = {prefix(jit, RECORD_MOVE, sizeof record),
                (uint32_t)getpid(),
                (uint32_t)gettid(),
                (uintptr_t)to,
                (uintptr_t)from,
                (uintptr_t)to,
                TOY_SIZE,
                index};
    put(jit, &record, sizeof record);
}

__attribute__((noinline)) uint64_t toy_run(const uint8_t *code, uint64_t iterations) {
    uint64_t start = now(CLOCK_THREAD_CPUTIME_ID);
    ((void (*)(uint64_t))(uintptr_t)code)(iterations ? iterations : 1);
    return now(CLOCK_THREAD_CPUTIME_ID) - start;
}

void toy_run_for(const uint8_t *code, unsigned milliseconds) {
    enum { ITERATIONS_AT_ONCE = 500000 };
    for (uint64_t spent = 0; spent < milliseconds * UINT64_C(1000000);)
        spent += toy_run(code, ITERATIONS_AT_ONCE);
}
