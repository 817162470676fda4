#include "profiler/vm/cpython/capture.h"

#include "profiler/model/terms.h"

enum { CODE_UNIT = 2 };

_Static_assert(sizeof(struct jitscope_cpython_capture) +
                       JITSCOPE_MAX_STACK_DEPTH * sizeof(struct jitscope_cpython_frame) <
                   JITSCOPE_VM_CAPTURE_WORDS * sizeof(uint64_t),
               "the deepest stack fits");

struct job {
    struct jitscope_cpython_plan *plan;
    const struct jitscope_vm_memory *memory;
    const struct jitscope_vm_moment *moment;
    struct jitscope_cpython_capture *capture;
    uint64_t *words;
    size_t word_count;
};

static void walk_thread(struct job *job) {
    struct jitscope_cpython_chain chains[JITSCOPE_CPYTHON_STATES_IN_THREAD];
    size_t count = jitscope_cpython_threads_find(&job->plan->threads, &job->plan->layout, job->memory,
                                                 job->moment, chains);
    struct jitscope_cpython_walk walk = {.layout = &job->plan->layout,
                                         .memory = job->memory,
                                         .sampled_address =
                                             job->moment->frame.registers[JITSCOPE_REGISTER_IP],
                                         .stack = job->moment->stack,
                                         .frames = job->capture->frames};
    bool is_whole = true;
    for (size_t i = 0; i < count && is_whole; i++)
        is_whole = jitscope_cpython_frames_walk(&walk, chains[i]);
    job->capture->frame_count = (uint32_t)walk.count;
    job->capture->is_cut = !is_whole;
}

static struct jitscope_cpython_code *find_code(struct jitscope_cpython_codes *codes, uint64_t address) {
    for (size_t i = 0; i < codes->count; i++)
        if (codes->items[i].address == address)
            return &codes->items[i];
    return NULL;
}

/* Lists the codes of as many frames as it can, and returns how many those are. */
static size_t list_codes(struct jitscope_cpython_codes *codes, const struct jitscope_cpython_frame *frames,
                         size_t count) {
    codes->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (find_code(codes, frames[i].code))
            continue;
        if (codes->count == JITSCOPE_CPYTHON_CODES_AT_ONCE)
            return i;
        codes->items[codes->count++] =
            (struct jitscope_cpython_code){.address = frames[i].code, .copy_index = frames[i].copy_index};
    }
    return count;
}

/* In 3.11 and 3.12, a frame that has not started points just before its bytecode. */
static bool find_offset(const struct jitscope_cpython_code *code, uint64_t bytecode, uint64_t instruction,
                        uint32_t *offset_out) {
    uint64_t offset = instruction + CODE_UNIT == bytecode ? 0 : (instruction - bytecode) / CODE_UNIT;
    *offset_out = (uint32_t)offset;
    return bytecode && offset <= code->unit_count;
}

static void settle_frame(struct jitscope_cpython_frame *frame, const struct jitscope_cpython_code *code) {
    uint32_t offset = (uint32_t)frame->instruction;
    bool is_in_code = !code->bytecode || find_offset(code, code->bytecode, frame->instruction, &offset) ||
                      find_offset(code, code->copy, frame->instruction, &offset);
    frame->offset = offset;
    frame->identity =
        is_in_code || code->identity == JITSCOPE_CPYTHON_SHIM ? code->identity : JITSCOPE_CPYTHON_UNREADABLE;
}

static void describe_if_new(struct job *job, const struct jitscope_cpython_code *code) {
    uint16_t *slot = &job->plan->described[code->identity % JITSCOPE_CPYTHON_REMEMBERED_CODES];
    uint16_t tag = (uint16_t)(code->identity >> 48);
    if (code->identity < JITSCOPE_CPYTHON_FIRST_IDENTITY || *slot == tag)
        return;
    *slot = tag;
    job->word_count +=
        jitscope_cpython_code_describe(code, &job->plan->layout, job->memory, job->words + job->word_count,
                                       JITSCOPE_VM_CAPTURE_WORDS - job->word_count);
}

static void read_codes(struct job *job) {
    struct jitscope_cpython_codes codes;
    struct jitscope_cpython_frame *frames = job->capture->frames;
    for (size_t left = job->capture->frame_count, count; left > 0; frames += count, left -= count) {
        count = list_codes(&codes, frames, left);
        jitscope_cpython_codes_read(&codes, &job->plan->layout, job->memory, &job->plan->code_type);
        for (size_t i = 0; i < count; i++)
            settle_frame(&frames[i], find_code(&codes, frames[i].code));
        for (size_t i = 0; i < codes.count; i++) {
            describe_if_new(job, &codes.items[i]);
            job->plan->has_jit_code |= codes.items[i].has_executors;
        }
    }
}

size_t jitscope_cpython_capture_take(struct jitscope_vm_plan *plan, const struct jitscope_vm_memory *memory,
                                     const struct jitscope_vm_moment *moment, uint64_t *words) {
    struct jitscope_cpython_capture *capture = (struct jitscope_cpython_capture *)words;
    struct job job = {(struct jitscope_cpython_plan *)plan, memory, moment, capture, words, 0};
    walk_thread(&job);
    job.word_count = (sizeof *capture + capture->frame_count * sizeof *capture->frames) / sizeof *words;
    read_codes(&job);
    capture->has_jit_code = job.plan->has_jit_code;
    return job.word_count;
}
