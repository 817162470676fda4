/* The unwinder on a process of which nothing can be trusted. The input is at once its unwind data, its code,
 * and, after a change that makes many of its words point somewhere, its stack and registers. */
#include <elf.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/reader.h"
#include "profiler/unwind/unwinder.h"

enum {
    CODE_ADDRESS = 0x100000,
    STACK_ADDRESS = 0x200000,
    STACK_WORDS = 128,
    CHAIN_LENGTH = 16,
    FUNCTION_SIZE = 64,
    SPREAD = 1024
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct process {
    const uint8_t *data;
    size_t size;
    uint64_t serial;
};

static struct jitscope_code_place locate(void *context, uint64_t address) {
    const struct process *process = context;
    enum jitscope_code_origin origin = address % 2 ? JITSCOPE_CODE_IN_FILE : JITSCOPE_CODE_GENERATED;
    return (struct jitscope_code_place){address - CODE_ADDRESS < SPREAD ? origin : JITSCOPE_NOT_CODE,
                                        process->serial, address};
}

static bool read_rule(void *context, uint16_t machine, uint64_t address,
                      struct jitscope_frame_rule *rule_out) {
    const struct process *process = context;
    return jitscope_frame_rule_in_data(machine, process->data, process->size, CODE_ADDRESS, address,
                                       rule_out) == 0;
}

static size_t read_code(void *context, uint64_t address, uint8_t *bytes, size_t size) {
    const struct process *process = context;
    struct jitscope_reader code = jitscope_reader_over(process->data, process->size);
    jitscope_reader_bytes(&code, address - CODE_ADDRESS);
    size = JITSCOPE_MIN(size, jitscope_reader_left(&code));
    jitscope_reader_copy(&code, bytes, size);
    return size;
}

static bool find_function(void *context, uint64_t address, struct jitscope_range *function_out) {
    const struct process *process = context;
    *function_out =
        (struct jitscope_range){.address = address - address % FUNCTION_SIZE, .size = FUNCTION_SIZE};
    return process->size % 2 && address - CODE_ADDRESS < SPREAD;
}

static bool read_slot(void *context, uint64_t address, uint64_t *word_out) {
    (void)context;
    *word_out = CODE_ADDRESS + address % SPREAD;
    return address % 2;
}

/* Taken from the end, so that the start is free to be unwind data. */
static void fill_words(const struct process *process, size_t *taken, uint64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint8_t byte = ++*taken <= process->size ? process->data[process->size - *taken] : 0;
        words[i] = byte % 2 ? STACK_ADDRESS + byte / 2 * sizeof *words : CODE_ADDRESS + byte / 2U;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct jitscope_unwind_table *table;
    static struct jitscope_unwound none, result, again;
    static uint64_t serial;
    /* A fresh one now and then renews the allowance of instructions. */
    if (serial++ % CHAIN_LENGTH == 0) {
        if (table)
            jitscope_unwind_table_destroy(table);
        table = jitscope_unwind_table_create();
    }
    struct process process = {data, size, serial};
    uint64_t stack[STACK_WORDS], chain[CHAIN_LENGTH];
    struct jitscope_trace_sample sample = {.machine = EM_X86_64,
                                           .known_registers = size % CHAIN_LENGTH ? UINT32_MAX : 0,
                                           .chain = chain,
                                           .chain_length = CHAIN_LENGTH,
                                           .stack = (const uint8_t *)stack,
                                           .stack_size = sizeof stack - size % SPREAD};
    size_t taken = 0;
    fill_words(&process, &taken, sample.registers, JITSCOPE_REGISTER_COUNT);
    fill_words(&process, &taken, chain, CHAIN_LENGTH);
    fill_words(&process, &taken, stack, STACK_WORDS);
    sample.registers[JITSCOPE_REGISTER_SP] = STACK_ADDRESS;
    if (size % 3 == 0) /* as for a waiting thread */
        sample.known_registers &= 1U << JITSCOPE_REGISTER_IP | 1U << JITSCOPE_REGISTER_SP;

    struct jitscope_code_view view = {&process, locate, read_rule, read_code, find_function, read_slot};
    const struct jitscope_unwind_job job = {.view = &view, .sample = &sample, .time = JITSCOPE_SECOND};
    jitscope_unwind(table, &job, &none, &result);
    jitscope_unwind(table, &job, &result, &again);
    for (size_t i = 1; i < again.count; i++)
        if (again.frames[i].address - CODE_ADDRESS > SPREAD)
            abort();
    return 0;
}
