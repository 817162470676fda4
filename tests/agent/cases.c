/* The cases that every sink is tested with; cases.py holds what each must show.
 *
 * usage: agent_cases ITERATIONS
 *
 * A function is a chain of blocks that each count down from ITERATIONS, with no frame pointer. The program
 * prints
 * {"ran": ADDRESS} for each block that it runs, and {"gone": ADDRESS} for code that it has unloaded.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <jitscope/jitscope.h>

#include "frames.h"

enum { BLOCK = 32, SLOT = 4096, SLOTS = 16, ENTRY_IN_SLOT = 2048, COLD_IN_SLOT = 512 };

struct function {
    struct jitscope_code code;
    size_t blocks, cold_blocks;
    bool unwinds;
};

static struct jitscope_agent *agent;
static uint8_t *next_slot;
static long iterations;

static void must(int result) {
    if (result < 0) {
        fprintf(stderr, "agent_cases: %s\n", strerror(-result));
        exit(EXIT_FAILURE);
    }
}

static uint8_t *new_slot(void) {
    return next_slot += SLOT;
}

/* The cold part lies below the entry point. */
static uint8_t *block_of(const struct function *function, uint8_t *slot, size_t index) {
    size_t hot_blocks = function->blocks - function->cold_blocks;
    return index < hot_blocks ? slot + ENTRY_IN_SLOT + index * BLOCK
                              : slot + COLD_IN_SLOT + (index - hot_blocks) * BLOCK;
}

static void write_block(uint8_t *block, const uint8_t *next) {
    /* sub rsp, 24; mov rax, rdi; again: dec rax; jnz again; add rsp, 24 */
    static const uint8_t loop[] = {0x48, 0x83, 0xec, 24,   0x48, 0x89, 0xf8, 0x48,
                                   0xff, 0xc8, 0x75, 0xfb, 0x48, 0x83, 0xc4, 24};
    enum { RETURN = 0xc3, JUMP = 0xe9 };
    memset(block, RETURN, BLOCK);
    memcpy(block, loop, sizeof loop);
    if (next) {
        int32_t distance = (int32_t)(next - (block + sizeof loop + 1 + sizeof distance));
        block[sizeof loop] = JUMP;
        memcpy(block + sizeof loop + 1, &distance, sizeof distance);
    }
}

static void write_code(const struct function *function, uint8_t *slot) {
    for (size_t i = 0; i < function->blocks; i++)
        write_block(block_of(function, slot, i),
                    i + 1 < function->blocks ? block_of(function, slot, i + 1) : NULL);
}

static void load(const struct function *function, uint8_t *slot) {
    write_code(function, slot);
    struct jitscope_range ranges[] = {
        {(uintptr_t)slot + ENTRY_IN_SLOT, (function->blocks - function->cold_blocks) * BLOCK, NULL},
        {(uintptr_t)slot + COLD_IN_SLOT, function->cold_blocks * BLOCK, NULL}};
    struct jitscope_code code = function->code;
    code.struct_size = sizeof code;
    code.ranges = ranges;
    code.range_count = function->cold_blocks ? 2 : 1;

    struct test_frames frames = test_frames_start();
    for (size_t i = 0; i < function->blocks; i++)
        test_frames_add(&frames, (uintptr_t)block_of(function, slot, i), BLOCK);
    code.eh_frame = frames.bytes;
    code.eh_frame_size = function->unwinds ? frames.size : 0;
    must(jitscope_code_load(agent, &code));
}

__attribute__((noinline)) static void run(const struct function *function, uint8_t *slot) {
    ((void (*)(long))(slot + ENTRY_IN_SLOT))(iterations);
    for (size_t i = 0; i < function->blocks; i++)
        printf("{\"ran\": %zu}\n", (size_t)block_of(function, slot, i));
}

static void note_gone(const uint8_t *slot) {
    printf("{\"gone\": %zu}\n", (size_t)(slot + ENTRY_IN_SLOT));
}

static uint8_t *load_and_run(const struct function *function, uint8_t *slot) {
    load(function, slot);
    run(function, slot);
    return slot;
}

static void move_and_run(const struct function *function) {
    uint8_t *from = new_slot(), *to = new_slot();
    load(function, from);
    write_code(function, to); /* a copy would bring a debugger's breakpoints along */
    must(jitscope_code_move(agent, from + ENTRY_IN_SLOT, to + ENTRY_IN_SLOT));
    note_gone(from);
    run(function, to);
}

#define ITEMS(field, count, type, ...)                                                                       \
    .field = (const type[]){__VA_ARGS__}, .count = sizeof((const type[]){__VA_ARGS__}) / sizeof(type)
#define LINES(...) ITEMS(lines, line_count, struct jitscope_line, __VA_ARGS__)
#define CALLS(...) ITEMS(inline_calls, inline_call_count, struct jitscope_inline_call, __VA_ARGS__)
#define AT(block, ...)                                                                                       \
    { .offset = (block)*BLOCK, .line = __VA_ARGS__ }
#define FUNCTION(block_count, cold_count, has_unwind_data, function_name, ...)                               \
    &(const struct function) {                                                                               \
        {.name = (function_name), .file = "main.toy", __VA_ARGS__}, block_count, cold_count, has_unwind_data \
    }

static void run_descriptions(void) {
    load_and_run(&(const struct function){.code.name = "bare", .blocks = 1}, new_slot());
    load_and_run(FUNCTION(1, 0, true, "one_line", LINES(AT(0, 10))), new_slot());
    load_and_run(FUNCTION(3, 0, true, "many_lines", LINES(AT(0, 22), AT(1, 29), AT(1, 20), AT(2, 21))),
                 new_slot());
    load_and_run(
        FUNCTION(3, 0, true, "several_files", LINES(AT(0, 30), AT(1, 31, .file = "other.toy"), AT(2, 32))),
        new_slot());
    load_and_run(
        FUNCTION(5, 0, true, "inlines",
                 LINES(AT(0, 40), AT(1, 141, .inline_call = 1), AT(2, 242, .inline_call = 2), AT(3, 43),
                       AT(4, 144, .inline_call = 1)),
                 CALLS({.name = "outer", .file = "other.toy", .line = 140, .call_line = 45},
                       {.name = "inner", .file = "third.toy", .line = 240, .parent = 1, .call_line = 145})),
        new_slot());
    load_and_run(FUNCTION(3, 2, true, "several_ranges", LINES(AT(0, 50), AT(1, 51), AT(2, 52))), new_slot());
}

/* The second function's unwind data would, to perf, lie on top of the first. */
static void run_neighbours(void) {
    const struct function *first = FUNCTION(1, 0, true, "neighbour", LINES(AT(0, 55)));
    uint8_t *slot = new_slot();
    load(first, slot);
    load_and_run(FUNCTION(1, 0, true, "squeezed", LINES(AT(0, 54))), slot - BLOCK);
    run(first, slot);
}

static void run_changes(void) {
    move_and_run(FUNCTION(1, 0, false, "moved", LINES(AT(0, 60))));
    move_and_run(FUNCTION(2, 1, true, "moved_in_parts", LINES(AT(0, 61), AT(1, 62))));

    uint8_t *slot = load_and_run(FUNCTION(1, 0, true, "unloaded", LINES(AT(0, 70))), new_slot());
    must(jitscope_code_unload(agent, slot + ENTRY_IN_SLOT));
    note_gone(slot);
    load_and_run(FUNCTION(1, 0, true, "after_unload", LINES(AT(0, 80))), slot);
    load_and_run(FUNCTION(1, 0, true, "overwriter", LINES(AT(0, 90))), slot);
}

static void print_message(void *stream, const char *message) {
    fprintf(stream, "log: %s\n", message);
}

int main(int argc, char **argv) {
    iterations = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    next_slot =
        mmap(NULL, SLOTS * SLOT, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct jitscope_options options = {
        .struct_size = sizeof options, .module = "toy", .log = print_message, .log_context = stderr};
    must(jitscope_agent_open(&options, &agent));
    run_descriptions();
    run_neighbours();
    run_changes();
    jitscope_agent_close(agent);
    return 0;
}
