#include "profiler/vm/cpython/placement.h"

#include "base/array.h"
#include "profiler/model/terms.h"
#include "profiler/vm/cpython/frames.h"

struct placing {
    struct jitscope_cpython_hints hints;
    struct jitscope_vm_heap_frame *frames;
    size_t count;
    struct jitscope_vm_native_frame *natives;
    uint32_t native_count;
    uint64_t eval_frame_size; /* if set, any frame of this size in the binary counts as the eval loop's */
};

/* 0 if it is not known. */
static uint64_t frame_size(const struct placing *placing, uint32_t level) {
    const struct jitscope_vm_native_frame *native = &placing->natives[level];
    return level + 1 < placing->native_count && native[1].stack_pointer > native->stack_pointer
               ? native[1].stack_pointer - native->stack_pointer
               : 0;
}

static bool is_eval_loop(const struct placing *placing, uint32_t level) {
    uint64_t address = placing->natives[level].address;
    return jitscope_vm_span_holds(placing->hints.eval_loop, address) ||
           (placing->eval_frame_size && frame_size(placing, level) == placing->eval_frame_size &&
            jitscope_vm_span_holds(placing->hints.text, address));
}

/* `native_count` if there is none from this level on. */
static uint32_t next_eval_loop(const struct placing *placing, uint32_t level) {
    while (level < placing->native_count && !is_eval_loop(placing, level))
        level++;
    return level < placing->native_count ? level : placing->native_count;
}

static size_t count_eval_loops(const struct placing *placing) {
    size_t count = 0;
    for (uint32_t level = 0; level < placing->native_count; level++)
        count += is_eval_loop(placing, level);
    return count;
}

static void place_by_anchors(struct placing *placing, uint64_t stack_pointer) {
    uint32_t level = 0;
    for (size_t i = 0; i < placing->count; i++) {
        struct jitscope_vm_heap_frame *frame = &placing->frames[i];
        uint64_t address =
            frame->anchor == JITSCOPE_CPYTHON_ANCHOR_ELSEWHERE ? UINT64_MAX : stack_pointer + frame->anchor;
        if (frame->anchor == JITSCOPE_CPYTHON_ANCHOR_TOO_NEW) {
            frame->level = JITSCOPE_VM_LEFT_OUT;
            continue;
        }
        for (; level < placing->native_count; level++) {
            uint64_t size = frame_size(placing, level);
            if (size && address < placing->natives[level].stack_pointer + size)
                break;
        }
        frame->level = level;
    }
}

/* 3.9 has no anchors. Those of 3.10 are one out for a few instructions, as the eval loop starts and ends. */
static bool is_better_counted(const struct placing *placing) {
    return placing->frames[0].anchor == JITSCOPE_CPYTHON_ANCHOR_NONE ||
           (placing->hints.has_call_for_each_frame && next_eval_loop(placing, 0) == 0 &&
            count_eval_loops(placing) >= placing->count);
}

static void place_by_counting(struct placing *placing, bool is_cut) {
    /* The compiler may have moved rare parts of the loop away from its symbol. */
    if (count_eval_loops(placing) < placing->count) {
        uint32_t caller = next_eval_loop(placing, 1);
        placing->eval_frame_size = caller < placing->native_count ? frame_size(placing, caller) : 0;
        if (count_eval_loops(placing) > placing->count)
            placing->eval_frame_size = 0;
    }
    /* The innermost call may be just starting or ending, and have no frame. */
    uint32_t level = next_eval_loop(placing, 0);
    for (size_t loops = count_eval_loops(placing); !is_cut && loops > placing->count; loops--)
        level = next_eval_loop(placing, level + 1);
    for (size_t i = 0; i < placing->count; i++, level = next_eval_loop(placing, level + 1))
        placing->frames[i].level = level;
}

/* Two kinds of generated code only stand for the frames that the eval loop at this level runs. With -X perf,
   a trampoline calls it. With CPython's JIT, it calls a shim, which calls the compiled code. */
static void leave_out_stand_ins(struct placing *placing, uint32_t level) {
    enum { JIT_FRAMES = 2 };
    struct jitscope_vm_native_frame *natives = placing->natives;
    if (level >= placing->native_count)
        return;
    if (level + 1 < placing->native_count && natives[level + 1].is_generated)
        natives[level + 1].is_left_out = true;
    for (uint32_t i = 1;
         placing->hints.has_jit_code && i <= JIT_FRAMES && i <= level && natives[level - i].is_generated; i++)
        natives[level - i].is_left_out = true;
}

/* In a stack that is too deep, the outer native frames give way to Python's. Returns whether any did. */
static bool make_room(struct placing *placing) {
    enum { FEWEST_NATIVES = 256, KERNELS_FRAMES = 128, DEPTH = JITSCOPE_MAX_STACK_DEPTH - KERNELS_FRAMES };
    size_t room = DEPTH - JITSCOPE_MIN(placing->count, DEPTH - FEWEST_NATIVES);
    for (size_t level = room; level < placing->native_count; level++)
        placing->natives[level].is_left_out = true;
    return room < placing->native_count;
}

void jitscope_cpython_frames_place(struct jitscope_vm_heap_stack *stack,
                                   const struct jitscope_vm_moment *moment,
                                   struct jitscope_vm_native_frame *natives, size_t native_count) {
    struct placing placing = {.frames = stack->frames,
                              .count = stack->count,
                              .natives = natives,
                              .native_count = (uint32_t)native_count};
    memcpy(&placing.hints, stack->hints, sizeof placing.hints);
    if (stack->count == 0)
        return;
    if (placing.hints.found_nothing) {
        uint32_t level = next_eval_loop(&placing, 0);
        stack->frames[0].level = level < native_count ? level : JITSCOPE_VM_LEFT_OUT;
        return;
    }
    if (is_better_counted(&placing))
        place_by_counting(&placing, stack->is_cut);
    else
        place_by_anchors(&placing, moment->stack.start);
    for (size_t i = 0; i < stack->count; i++)
        if (stack->frames[i].frame.body)
            leave_out_stand_ins(&placing, stack->frames[i].level);
    stack->is_cut |= make_room(&placing);
}
