#include "profiler/unwind/unwinder.h"

#include "profiler/unwind/recovery.h"
#include "profiler/unwind/return_address.h"

enum { WORD = sizeof(uint64_t) };

enum step { STEP_FAILED, STEP_TAKEN, STEP_AT_START };

struct walk {
    const struct jitscope_arch *arch;
    struct jitscope_unwind_table *table;
    const struct jitscope_trace_sample *sample;
    const struct jitscope_unwind_job *job;
    struct jitscope_stack_copy stack;
    struct jitscope_unwound *result;
    const struct jitscope_unwound_frame *earlier, *earlier_end; /* those that the walk has not passed */
};

static enum jitscope_code_origin origin_of(const struct walk *walk, uint64_t address) {
    return jitscope_unwind_table_origin(walk->table, address);
}

static bool add_frame(const struct walk *walk, uint64_t address) {
    struct jitscope_unwound *result = walk->result;
    if (result->count == JITSCOPE_MAX_STACK_DEPTH)
        return false;
    result->frames[result->count++] = (struct jitscope_unwound_frame){.address = address};
    return true;
}

static struct jitscope_unwound_frame *last_frame(const struct walk *walk) {
    return &walk->result->frames[walk->result->count - 1];
}

static enum step take(const struct walk *walk, const struct jitscope_frame_rule *rule) {
    last_frame(walk)->rule = rule;
    return STEP_TAKEN;
}

static bool step_by_frame_pointer(const struct walk *walk, const struct jitscope_frame_state *frame,
                                  struct jitscope_frame_state *caller_out) {
    return frame->registers[JITSCOPE_REGISTER_FP] >= frame->registers[JITSCOPE_REGISTER_SP] &&
           jitscope_frame_step(frame, &walk->arch->frame_pointer_rule, &walk->stack, caller_out) &&
           jitscope_may_follow_frame_pointer(walk->table, caller_out->registers[JITSCOPE_REGISTER_IP]);
}

/* If the frame pointer were a caller's, this frame's own return address would lie on the way to it. */
static bool owns_frame_pointer(const struct walk *walk, const struct jitscope_frame_state *frame) {
    uint64_t word;
    for (uint64_t place = frame->registers[JITSCOPE_REGISTER_SP];
         place < frame->registers[JITSCOPE_REGISTER_FP]; place += WORD)
        if (!jitscope_stack_copy_read(&walk->stack, place, &word) ||
            jitscope_is_return_address(walk->table, word))
            return false;
    return true;
}

static bool step_by_guess(const struct walk *walk, const struct jitscope_frame_state *frame,
                          struct jitscope_guess guess, struct jitscope_frame_state *caller_out) {
    if (!guess.rule || !jitscope_frame_step(frame, guess.rule, &walk->stack, caller_out))
        return false;
    uint64_t address = caller_out->registers[JITSCOPE_REGISTER_IP];
    if (guess.rule->cfa.base == JITSCOPE_REGISTER_FP)
        return jitscope_may_follow_frame_pointer(walk->table, address);
    return jitscope_is_return_address(walk->table, address) &&
           (guess.exit == JITSCOPE_FRAME_EXIT_RETURN ||
            jitscope_unwind_table_call_before(walk->table, address) == JITSCOPE_CALL_DISPATCH);
}

/* Whether the code is known to return without having touched the frame pointer, which is then a caller's. */
static bool leaves_frame_pointer_alone(struct jitscope_guess guess) {
    return guess.exit == JITSCOPE_FRAME_EXIT_RETURN && (guess.rule->kept & 1U << JITSCOPE_REGISTER_FP);
}

/* OpenBLAS's assembly kernels move the stack pointer down to a page of scratch space, and are far too long to
   follow to their return. So this goes straight to where they move it back. */
static bool step_over_scratch_space(const struct walk *walk, const struct jitscope_frame_state *frame,
                                    struct jitscope_frame_state *caller_out) {
    enum { SCRATCH_ALIGNMENT = 4096 };
    struct jitscope_frame_state at_end = *frame;
    return frame->interrupted && frame->registers[JITSCOPE_REGISTER_SP] % SCRATCH_ALIGNMENT == 0 &&
           walk->arch->skip_to_epilogue && walk->arch->skip_to_epilogue(walk->job->view, &at_end) &&
           step_by_guess(walk, &at_end, jitscope_unwind_table_guess(walk->table, &at_end), caller_out);
}

static enum step step_without_data(const struct walk *walk, const struct jitscope_frame_state *frame,
                                   enum jitscope_code_origin origin,
                                   struct jitscope_frame_state *caller_out) {
    if (origin == JITSCOPE_CODE_IN_FILE && step_over_scratch_space(walk, frame, caller_out))
        return STEP_TAKEN;
    struct jitscope_frame_state by_frame_pointer;
    bool has_chain = step_by_frame_pointer(walk, frame, &by_frame_pointer);
    if (has_chain && owns_frame_pointer(walk, frame)) {
        jitscope_unwind_table_note_frame_pointer(walk->table, frame);
        *caller_out = by_frame_pointer;
        return take(walk, &walk->arch->frame_pointer_rule);
    }
    struct jitscope_guess guess = jitscope_unwind_table_guess(walk->table, frame);
    if (step_by_guess(walk, frame, guess, caller_out))
        return take(walk, guess.rule);

    walk->result->lacks_unwind_data |= origin == JITSCOPE_CODE_GENERATED;
    if (has_chain && !leaves_frame_pointer_alone(guess)) {
        *caller_out = by_frame_pointer;
        return STEP_TAKEN;
    }
    /* The ABI has a thread's first frame clear the frame pointer. */
    bool is_first = origin == JITSCOPE_CODE_IN_FILE && !guess.rule && !frame->interrupted &&
                    jitscope_frame_knows(frame, JITSCOPE_REGISTER_FP) &&
                    frame->registers[JITSCOPE_REGISTER_FP] == 0;
    return is_first ? STEP_AT_START : STEP_FAILED;
}

/* A caller that the earlier sample had in the same place, and whose rule leads to the same caller again,
 * needs no second look. */
static bool step_as_earlier(struct walk *walk, const struct jitscope_frame_state *frame,
                            struct jitscope_frame_state *caller_out) {
    uint64_t stack_pointer = frame->registers[JITSCOPE_REGISTER_SP];
    while (walk->earlier < walk->earlier_end && walk->earlier->stack_pointer < stack_pointer)
        walk->earlier++;
    const struct jitscope_unwound_frame *earlier = walk->earlier;
    return walk->earlier_end - earlier > 1 && earlier->rule && !frame->interrupted &&
           earlier->stack_pointer == stack_pointer && earlier->address == jitscope_frame_address(frame) &&
           jitscope_frame_step(frame, earlier->rule, &walk->stack, caller_out) &&
           earlier[1].address == jitscope_frame_address(caller_out) &&
           earlier[1].stack_pointer == caller_out->registers[JITSCOPE_REGISTER_SP];
}

/* A binary's unwind data is trusted. A JIT's may be wrong, or describe code that has been replaced. */
static enum step step_by_registers(const struct walk *walk, const struct jitscope_frame_state *frame,
                                   struct jitscope_frame_state *caller_out) {
    uint64_t address = jitscope_frame_address(frame);
    enum jitscope_code_origin origin = origin_of(walk, address);
    const struct jitscope_frame_rule *rule = jitscope_unwind_table_rule(walk->table, address);
    bool stepped = rule && jitscope_frame_step(frame, rule, &walk->stack, caller_out);
    if (rule && origin == JITSCOPE_CODE_IN_FILE) {
        if (jitscope_frame_rule_starts_thread(rule) ||
            (stepped && caller_out->registers[JITSCOPE_REGISTER_IP] == 0))
            return STEP_AT_START;
        return stepped && origin_of(walk, jitscope_frame_address(caller_out)) != JITSCOPE_NOT_CODE
                   ? take(walk, rule)
                   : STEP_FAILED;
    }
    if (stepped && jitscope_is_return_address(walk->table, caller_out->registers[JITSCOPE_REGISTER_IP]))
        return take(walk, rule);
    return step_without_data(walk, frame, origin, caller_out);
}

/* Where the sample has the frame pointer, a frame lacks it only because its code has no use for one. */
static bool recover_frame_pointer(const struct walk *walk, struct jitscope_frame_state *frame) {
    return !(walk->sample->known_registers & 1U << JITSCOPE_REGISTER_FP) &&
           !jitscope_frame_knows(frame, JITSCOPE_REGISTER_FP) &&
           jitscope_frame_pointer_recover(walk->table, walk->arch, &walk->stack, frame);
}

static enum step step_afresh(const struct walk *walk, const struct jitscope_frame_state *frame,
                             struct jitscope_frame_state *caller_out) {
    bool lacked_unwind_data = walk->result->lacks_unwind_data;
    enum step outcome = step_by_registers(walk, frame, caller_out);
    if (outcome != STEP_FAILED)
        return outcome;
    struct jitscope_frame_state completed = *frame;
    if (!recover_frame_pointer(walk, &completed))
        return STEP_FAILED;
    walk->result->lacks_unwind_data = lacked_unwind_data;
    return step_by_registers(walk, &completed, caller_out);
}

/* The guide may ask about a frame of its own making, so the rule is not that of the last frame. */
static bool step_for_guide(void *context, const struct jitscope_frame_state *frame,
                           struct jitscope_frame_state *caller_out) {
    const struct walk *walk = context;
    bool is_taken = step_afresh(walk, frame, caller_out) == STEP_TAKEN;
    last_frame(walk)->rule = NULL;
    return is_taken;
}

static enum jitscope_code_origin find_origin_for_guide(void *context, uint64_t address) {
    return origin_of(context, address);
}

static bool look_ahead_for_guide(void *context, const struct jitscope_frame_state *frame,
                                 struct jitscope_frame_state *caller_out) {
    const struct walk *walk = context;
    struct jitscope_guess guess = jitscope_unwind_table_guess(walk->table, frame);
    return guess.exit == JITSCOPE_FRAME_EXIT_RETURN &&
           jitscope_frame_step(frame, guess.rule, &walk->stack, caller_out);
}

static bool recover_for_guide(void *context, struct jitscope_frame_state *frame) {
    return recover_frame_pointer(context, frame);
}

static enum jitscope_vm_step ask_guide(struct walk *walk, const struct jitscope_frame_state *frame,
                                       struct jitscope_frame_state *caller_out) {
    const struct jitscope_unwind_guide *guide = walk->job->guide;
    struct jitscope_vm_walk shown = {.time = walk->job->time,
                                     .delay = guide->delay,
                                     .tid = guide->tid,
                                     .depth = walk->result->count - 1,
                                     .stack = walk->stack,
                                     .arch = walk->arch,
                                     .context = walk,
                                     .find_origin = find_origin_for_guide,
                                     .step_natively = step_for_guide,
                                     .step_by_instructions = look_ahead_for_guide,
                                     .recover_frame_pointer = recover_for_guide};
    struct jitscope_vm_level level = {0};
    guide->step(guide->context, &shown, frame, &level);
    *caller_out = level.caller;
    return level.step;
}

static enum step step(struct walk *walk, const struct jitscope_frame_state *frame,
                      struct jitscope_frame_state *caller_out) {
    last_frame(walk)->stack_pointer = frame->registers[JITSCOPE_REGISTER_SP];
    enum jitscope_vm_step guided =
        walk->job->guide ? ask_guide(walk, frame, caller_out) : JITSCOPE_VM_STEP_NATIVELY;
    if (guided == JITSCOPE_VM_STEP_TAKEN)
        return STEP_TAKEN;
    if (guided != JITSCOPE_VM_STEP_NATIVELY)
        return guided == JITSCOPE_VM_STEP_AT_START ? STEP_AT_START : STEP_FAILED;
    if (step_as_earlier(walk, frame, caller_out))
        return take(walk, walk->earlier->rule);
    return step_afresh(walk, frame, caller_out);
}

static bool keeps_frame_pointer(const struct walk *walk, const struct jitscope_frame_state *frame) {
    const struct jitscope_frame_rule *rule =
        jitscope_unwind_table_rule(walk->table, jitscope_frame_address(frame));
    if (rule)
        return rule->cfa.base == JITSCOPE_REGISTER_FP && !rule->cfa.loaded &&
               rule->cfa.offset == walk->arch->frame_pointer_rule.cfa.offset;
    return !leaves_frame_pointer_alone(jitscope_unwind_table_guess(walk->table, frame));
}

/* Where the kernel's chain leaves the copy, if it does so at this frame's frame pointer; otherwise 0. */
static size_t find_in_chain(const struct walk *walk, const struct jitscope_frame_state *frame) {
    const struct jitscope_trace_sample *sample = walk->sample;
    uint64_t frame_pointer = sample->registers[JITSCOPE_REGISTER_FP], return_address;
    size_t index = 1;
    for (; jitscope_stack_copy_read(&walk->stack, frame_pointer + WORD, &return_address); index++)
        if (index == sample->chain_length || sample->chain[index] != return_address ||
            !jitscope_stack_copy_read(&walk->stack, frame_pointer, &frame_pointer))
            return 0;
    return jitscope_frame_knows(frame, JITSCOPE_REGISTER_FP) &&
                   frame->registers[JITSCOPE_REGISTER_FP] == frame_pointer
               ? index
               : 0;
}

/* Past the copy, the kernel's chain is right for as long as each function keeps a frame pointer. */
static void continue_by_chain(const struct walk *walk, struct jitscope_frame_state frame) {
    size_t index = find_in_chain(walk, &frame);
    for (; index > 0 && index < walk->sample->chain_length && keeps_frame_pointer(walk, &frame); index++) {
        frame.registers[JITSCOPE_REGISTER_IP] = walk->sample->chain[index];
        frame.interrupted = false;
        if (!jitscope_may_follow_frame_pointer(walk->table, frame.registers[JITSCOPE_REGISTER_IP]) ||
            !add_frame(walk, jitscope_frame_address(&frame)))
            return;
    }
}

static void walk_copy(struct walk *walk) {
    struct jitscope_frame_state caller, frame = {.interrupted = true};
    frame.known = walk->sample->known_registers | 1U << JITSCOPE_REGISTER_IP;
    memcpy(frame.registers, walk->sample->registers, sizeof frame.registers);
    if (!(walk->sample->known_registers & 1U << JITSCOPE_REGISTER_IP))
        frame.registers[JITSCOPE_REGISTER_IP] = walk->sample->chain[0];

    enum step outcome;
    while ((outcome = step(walk, &frame, &caller)) == STEP_TAKEN) {
        /* The kernel makes a handler return to the very start of the C library's trampoline. */
        if (caller.interrupted && !frame.interrupted)
            last_frame(walk)->address++;
        frame = caller;
        if (!add_frame(walk, jitscope_frame_address(&frame)))
            break;
    }
    walk->result->cut_short = outcome != STEP_AT_START;
    /* A VM's frames cannot be named from their addresses alone. */
    if (outcome == STEP_FAILED && !walk->job->guide)
        continue_by_chain(walk, frame);
}

/* Code with no frame pointer leads the chain into data. */
static void walk_chain(const struct walk *walk) {
    const struct jitscope_trace_sample *sample = walk->sample;
    size_t index = 1;
    while (index < sample->chain_length &&
           jitscope_may_follow_frame_pointer(walk->table, sample->chain[index]) &&
           add_frame(walk, sample->chain[index] - 1))
        index++;
    walk->result->cut_short = sample->chain_is_cut || index == JITSCOPE_MAX_STACK_DEPTH;
}

void jitscope_unwind(struct jitscope_unwind_table *table, const struct jitscope_unwind_job *job,
                     const struct jitscope_unwound *earlier, struct jitscope_unwound *result_out) {
    const struct jitscope_trace_sample *sample = job->sample;
    const struct jitscope_arch *arch =
        sample->machine ? jitscope_arch_find(sample->machine) : jitscope_arch_native();
    struct walk walk = {.arch = arch,
                        .table = table,
                        .sample = sample,
                        .job = job,
                        .stack = {sample->registers[JITSCOPE_REGISTER_SP], sample->stack, sample->stack_size,
                                  arch->elf->callee_saved},
                        .result = result_out,
                        .earlier = earlier->frames,
                        .earlier_end = earlier->frames};
    result_out->rules_era = jitscope_unwind_table_begin(table, arch, job->view, job->time);
    if (earlier->rules_era == result_out->rules_era)
        walk.earlier_end += earlier->count;
    result_out->count = 0;
    result_out->cut_short = false;
    result_out->lacks_unwind_data = false;
    if (sample->chain_length == 0)
        return;
    add_frame(&walk, sample->chain[0]);
    if (sample->known_registers & 1U << JITSCOPE_REGISTER_SP)
        walk_copy(&walk);
    else
        walk_chain(&walk);
}
