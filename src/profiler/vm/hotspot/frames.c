#include "profiler/vm/hotspot/frames.h"

#include "profiler/vm/hotspot/code_cache.h"
#include "profiler/vm/hotspot/continuation.h"
#include "profiler/vm/hotspot/interpreter.h"
#include "profiler/vm/hotspot/nmethod.h"
#include "profiler/vm/hotspot/stubs.h"

enum {
    WORD = sizeof(uint64_t),
    LINK_SIZE = 2 * WORD,
    MAX_PUSHED_WORDS = 96, /* by a collector's barrier, which may save vector registers too */
    MAX_STUB_WORDS = 512,
};

static bool take_by_frame_size(const struct jitscope_hotspot_step *step) {
    uint64_t sp = step->sp + step->blob->frame_size;
    return step->blob->frame_size >= LINK_SIZE &&
           jitscope_hotspot_caller_take(step, jitscope_hotspot_stack_word(step, sp - WORD), sp,
                                        jitscope_hotspot_stack_word(step, sp - LINK_SIZE));
}

static bool try_by_frame_size(const struct jitscope_hotspot_step *step, uint64_t pushed_words) {
    return step->blob->frame_size >= LINK_SIZE &&
           jitscope_hotspot_caller_try_link(step, step->sp + pushed_words * WORD + step->blob->frame_size -
                                                      LINK_SIZE);
}

static bool step_from_part_of_frame(const struct jitscope_hotspot_step *step,
                                    enum jitscope_hotspot_stage stage) {
    if (stage == JITSCOPE_HOTSPOT_RBP_PUSHED)
        return jitscope_hotspot_caller_try_link(step, step->sp);
    return jitscope_hotspot_caller_try_slot(
        step, stage == JITSCOPE_HOTSPOT_RBP_UNSAVED ? step->sp + step->blob->frame_size - WORD : step->sp);
}

/* ---- Methods ---- */

static bool knows_rbp(const struct jitscope_hotspot_step *step) {
    return jitscope_frame_knows(step->frame, JITSCOPE_RBP);
}

static bool step_from_method(const struct jitscope_hotspot_step *step) {
    const struct jitscope_hotspot_blob *blob = step->blob;
    bool is_interrupted = step->frame->interrupted;
    /* Those of method handles only jump on. */
    if (blob->frame_size < LINK_SIZE)
        return jitscope_hotspot_caller_try_slot(step, step->sp);
    bool is_at_safepoint = !is_interrupted && jitscope_hotspot_nmethod_has_scope(blob, step->pc);
    uint64_t entry = blob->osr_entry && step->pc >= blob->osr_entry ? blob->osr_entry : blob->verified_entry;
    enum jitscope_hotspot_stage stage = is_at_safepoint
                                            ? JITSCOPE_HOTSPOT_WHOLE_FRAME
                                            : jitscope_hotspot_x86_stage(jitscope_hotspot_code_of(step->body),
                                                                         entry, blob->frame_size, step->pc);
    if (stage != JITSCOPE_HOTSPOT_WHOLE_FRAME && step_from_part_of_frame(step, stage))
        return true;
    if (is_at_safepoint && take_by_frame_size(step))
        return true;
    /* Without rbp, the right caller may have failed its check, and a search would go on to a wrong one. */
    if (stage != JITSCOPE_HOTSPOT_WHOLE_FRAME && !knows_rbp(step))
        return false;
    if (blob->kind == JITSCOPE_HOTSPOT_NATIVE_WRAPPER)
        return try_by_frame_size(step, 0) || jitscope_hotspot_caller_try_link(step, step->fp) ||
               jitscope_hotspot_caller_try_adapting(step);
    /* A call of an interpreted method passes through a stub at the end of the caller. */
    if (is_interrupted && step->pc >= blob->stubs_start &&
        jitscope_vm_span_holds(blob->code, jitscope_hotspot_stack_word(step, step->sp)) &&
        try_by_frame_size(step, 1))
        return true;
    /* Registers may have been pushed for a call that is no safepoint. */
    size_t popped = jitscope_hotspot_x86_words_popped(jitscope_hotspot_code_of(step->body), step->pc);
    if (popped && try_by_frame_size(step, popped))
        return true;
    /* The slow paths of barriers, which do that, come last and have no scopes. */
    bool is_in_body =
        is_interrupted && (blob->is_coarse || !blob->places.count ||
                           step->pc - blob->code.address < blob->places.items[blob->places.count - 1]);
    if (!knows_rbp(step))
        return is_in_body && try_by_frame_size(step, 0);
    if (is_in_body ? try_by_frame_size(step, 0) || jitscope_hotspot_caller_try_instructions(step)
                   : jitscope_hotspot_caller_try_instructions(step) || try_by_frame_size(step, 0))
        return true;
    for (uint64_t words = 1; words <= MAX_PUSHED_WORDS; words++)
        if (try_by_frame_size(step, words))
            return true;
    return false;
}

/* ---- Stubs ---- */

/* The last resort, for a long stub that uses rbp for its own ends. */
static bool search_for_call(const struct jitscope_hotspot_step *step, bool has_link) {
    const struct jitscope_range *stub = jitscope_hotspot_code_of(step->body);
    for (uint64_t words = 0; words < MAX_STUB_WORDS; words++) {
        uint64_t slot = step->sp + words * WORD, pc = jitscope_hotspot_stack_word(step, slot);
        struct jitscope_hotspot_blob *blob = jitscope_hotspot_code_cache_find(step->jvm, pc, false);
        const struct jitscope_vm_body *body = blob ? jitscope_hotspot_stubs_find(step->jvm, blob, pc) : NULL;
        if (body &&
            jitscope_hotspot_x86_call_target(jitscope_hotspot_code_of(body), pc) - stub->address <
                stub->size &&
            (has_link ? jitscope_hotspot_caller_try_link(step, slot - WORD)
                      : jitscope_hotspot_caller_try_slot(step, slot)))
            return true;
    }
    return false;
}

/* A thread may wait for a page in a stub that copies from a mapped file. */
static bool try_by_recovered_rbp(const struct jitscope_hotspot_step *step) {
    struct jitscope_frame_state frame = *step->frame;
    return step->walk->recover_frame_pointer &&
           step->walk->recover_frame_pointer(step->walk->context, &frame) &&
           jitscope_hotspot_caller_try_link(step, frame.registers[JITSCOPE_RBP]);
}

static bool step_from_stub(const struct jitscope_hotspot_step *step) {
    enum { LATEST_ENTER = 64 };
    const struct jitscope_range *code = jitscope_hotspot_code_of(step->body);
    uint64_t enter = jitscope_hotspot_x86_find_enter(code, code->address, LATEST_ENTER);
    if (!step->frame->interrupted && take_by_frame_size(step))
        return true;
    enum jitscope_hotspot_stage stage =
        jitscope_hotspot_x86_stage(code, enter ? enter : code->address, step->blob->frame_size, step->pc);
    if (stage != JITSCOPE_HOTSPOT_WHOLE_FRAME && step_from_part_of_frame(step, stage))
        return true;
    if (!knows_rbp(step))
        return enter && stage == JITSCOPE_HOTSPOT_WHOLE_FRAME && try_by_recovered_rbp(step);
    /* Without `enter`, rbp may be that of a frame far out, and would skip all that lie between. */
    return (enter && step->pc > enter && !jitscope_hotspot_interpreter_owns_rbp(step) &&
            jitscope_hotspot_caller_try_link(step, step->fp)) ||
           jitscope_hotspot_caller_try_instructions(step) || try_by_frame_size(step, 0) ||
           jitscope_hotspot_caller_try_slot(step, step->sp) || search_for_call(step, enter) ||
           /* One with no frame aligns the stack for a call. */
           (!enter && jitscope_hotspot_caller_try_slot(step, step->sp + WORD));
}

/* Where classes are unloaded concurrently, an adapter first pushes registers to check its method's class. */
static bool step_from_adapter(const struct jitscope_hotspot_step *step) {
    if (jitscope_hotspot_caller_try_adapting(step))
        return true;
    for (uint64_t words = 1; words <= MAX_PUSHED_WORDS; words++)
        if (jitscope_hotspot_caller_try_slot(step, step->sp + words * WORD))
            return true;
    return false;
}

/* These are called from C, which may be in any library. */
static bool has_native_caller(const struct jitscope_hotspot_step *step) {
    const char *name = step->body->description.code.name;
    return step->pc == step->jvm->call_stub_return || strcmp(name, "call_stub") == 0 ||
           strncmp(name, "jni_fast_", strlen("jni_fast_")) == 0 ||
           strncmp(name, "upcall_stub", strlen("upcall_stub")) == 0 || strcmp(name, "UpcallStub") == 0;
}

static bool step_from_entry(const struct jitscope_hotspot_step *step) {
    if (step->frame->interrupted)
        return step->walk->step_natively(step->walk->context, step->frame, &step->level->caller);
    uint64_t pc = jitscope_hotspot_stack_word(step, step->fp + WORD);
    step->level->caller = (struct jitscope_frame_state){
        .registers = {[JITSCOPE_RIP] = pc,
                      [JITSCOPE_RSP] = step->fp + LINK_SIZE,
                      [JITSCOPE_RBP] = jitscope_hotspot_stack_word(step, step->fp)},
        .known = 1U << JITSCOPE_RIP | 1U << JITSCOPE_RSP | 1U << JITSCOPE_RBP};
    return pc && step->fp >= step->sp;
}

static bool find_caller(const struct jitscope_hotspot_step *step) {
    switch (step->blob->kind) {
    case JITSCOPE_HOTSPOT_COMPILED:
    case JITSCOPE_HOTSPOT_NATIVE_WRAPPER:
        return step_from_method(step);
    case JITSCOPE_HOTSPOT_INTERPRETER:
        return (step->fp || knows_rbp(step)) && jitscope_hotspot_interpreter_step(step);
    case JITSCOPE_HOTSPOT_ADAPTERS:
        return knows_rbp(step) && step_from_adapter(step);
    case JITSCOPE_HOTSPOT_DISPATCH:
        return jitscope_hotspot_caller_try_slot(step, step->sp);
    case JITSCOPE_HOTSPOT_STUBS:
        break;
    }
    if (jitscope_hotspot_continuation_thaws(step->body))
        return jitscope_hotspot_continuation_step(step);
    return has_native_caller(step) ? step_from_entry(step) : step_from_stub(step);
}

const struct jitscope_hotspot_blob *jitscope_hotspot_frames_step(struct jitscope_hotspot_jvm *jvm,
                                                                 const struct jitscope_vm_walk *walk,
                                                                 const struct jitscope_frame_state *frame,
                                                                 struct jitscope_vm_level *level) {
    struct jitscope_hotspot_step step = {.jvm = jvm,
                                         .walk = walk,
                                         .frame = frame,
                                         .level = level,
                                         .pc = frame->registers[JITSCOPE_RIP],
                                         .sp = frame->registers[JITSCOPE_RSP]};
    step.fp = jitscope_hotspot_register(&step, JITSCOPE_RBP);
    level->step = JITSCOPE_VM_STEP_FAILED;
    /* Nothing vouches for the sampled address, as a call does for a return address. */
    step.blob = jitscope_hotspot_code_cache_find(jvm, step.pc, frame->interrupted);
    if (!step.blob || !(step.body = jitscope_hotspot_stubs_find(jvm, step.blob, step.pc)))
        return NULL;
    if (!frame->interrupted && jitscope_hotspot_blob_is_deopt_handler(step.blob, step.pc)) {
        uint64_t original = jitscope_hotspot_stack_word(&step, step.sp + step.blob->original_pc_offset);
        step.pc = jitscope_vm_span_holds(step.blob->code, original) ? original : step.pc;
    }
    if (!step.fp && step.blob->kind == JITSCOPE_HOTSPOT_INTERPRETER)
        step.fp = jitscope_hotspot_interpreter_find_rbp(&step);
    uint64_t offset = step.pc - jitscope_hotspot_code_of(step.body)->address;
    level->frames[0] =
        (struct jitscope_vm_frame){step.body, (uint32_t)(offset - (offset && !frame->interrupted))};
    level->frame_count = 1;
    level->step = find_caller(&step) ? JITSCOPE_VM_STEP_TAKEN : JITSCOPE_VM_STEP_FAILED;
    return step.blob;
}
