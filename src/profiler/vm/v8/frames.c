#include "profiler/vm/v8/frames.h"

#include <errno.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/vm/v8/lookup.h"
#include "profiler/vm/v8/x86_64.h"

static void close_process(void *state) {
    struct jitscope_v8_process *process = state;
    jitscope_v8_lookup_forget(process);
    jitscope_v8_wasm_free(&process->wasm);
    jitscope_v8_builtins_free(&process->builtins);
    free(process);
}

static int open_process(const struct jitscope_vm_subject *subject, void **state_out) {
    struct jitscope_v8_layout layout;
    struct jitscope_v8_blob blob;
    int result = jitscope_v8_layout_read(subject, &layout);
    if (result < 0)
        return result;
    if (!subject->find_section(subject->context, ".bss").address)
        return jitscope_v8_layout_refuse(subject, "in a file that has been replaced or has no sections");
    if (!jitscope_v8_image_find_blob(subject, &blob))
        return -EAGAIN;
    struct jitscope_v8_process *process = jitscope_must_allocate(1, sizeof *process);
    process->subject = subject;
    process->heap =
        (struct jitscope_v8_heap){.memory = &subject->memory, .at = layout.offsets, .is = layout.numbers};
    process->javascript.heap = &process->heap;
    process->javascript.scripts.subject = subject;
    jitscope_v8_image_find_bytecode_sizes(subject, &blob, &process->javascript.bytecode_sizes);
    if (!jitscope_v8_builtins_init(&process->builtins, subject, &blob)) {
        close_process(process);
        return jitscope_v8_layout_refuse(subject, "whose list of builtins cannot be found");
    }
    *state_out = process;
    return 0;
}

static void add_frame(struct jitscope_vm_level *level, struct jitscope_vm_body *body, uint64_t offset) {
    level->frames[level->frame_count++] = (struct jitscope_vm_frame){body, (uint32_t)offset};
}

/* Returns whether the place proved right. Otherwise the frame pointer is followed. */
static bool step_to_caller(const struct jitscope_vm_walk *walk, const struct jitscope_frame_state *frame,
                           struct jitscope_return_place place, struct jitscope_vm_level *level) {
    bool is_right = jitscope_v8_x86_find_caller(walk, frame, place, &level->caller);
    bool is_taken = is_right || jitscope_v8_x86_find_caller(walk, frame, (struct jitscope_return_place){0},
                                                            &level->caller);
    level->step = is_taken ? JITSCOPE_VM_STEP_TAKEN : JITSCOPE_VM_STEP_FAILED;
    return is_right;
}

/* The frame's own offset is brought up to date only before a call. Until then a handler has it in a register.
 */
static uint64_t offset_in_bytecode(const struct jitscope_v8_process *process,
                                   const struct jitscope_vm_walk *walk,
                                   const struct jitscope_frame_state *frame,
                                   const struct jitscope_v8_code *code) {
    uint64_t first = process->heap.at.bytecode_start - 1U; /* V8 counts from the tagged pointer */
    uint64_t live = frame->registers[JITSCOPE_V8_BYTECODE_OFFSET_REGISTER] - first;
    if (jitscope_frame_knows(frame, JITSCOPE_V8_BYTECODE_OFFSET_REGISTER) && live < code->size)
        return live;
    uint64_t saved = (jitscope_v8_frame_slot(walk, frame, JITSCOPE_V8_SLOT_BYTECODE_OFFSET) >> 32) - first;
    return saved < code->size ? saved : 0;
}

/* Fails if the frame has not been built far enough to hold a function. */
static bool name_interpreted(struct jitscope_v8_process *process, const struct jitscope_vm_walk *walk,
                             const struct jitscope_frame_state *frame, struct jitscope_vm_level *level) {
    uint64_t bytecode = jitscope_v8_frame_object(walk, frame, JITSCOPE_V8_SLOT_BYTECODE);
    struct jitscope_v8_sighting sighting = jitscope_v8_lookup_sight(process, walk, frame);
    if (!bytecode || !sighting.closure)
        return false;
    const struct jitscope_v8_code *code = jitscope_v8_lookup_bytecode(process, bytecode, sighting);
    add_frame(level, code ? code->body : NULL, code ? offset_in_bytecode(process, walk, frame, code) : 0);
    return true;
}

/* For a builtin that does part of the work of a function's baseline code, which is not on the stack. */
static void name_baseline(struct jitscope_v8_process *process, const struct jitscope_vm_walk *walk,
                          uint64_t closure, struct jitscope_vm_level *level) {
    struct jitscope_frame_state entry = {
        .known = 1U << JITSCOPE_REGISTER_IP | 1U << JITSCOPE_V8_CLOSURE_REGISTER, .interrupted = true};
    entry.registers[JITSCOPE_REGISTER_IP] =
        jitscope_v8_javascript_find_baseline(&process->javascript, closure);
    entry.registers[JITSCOPE_V8_CLOSURE_REGISTER] = closure;
    const struct jitscope_v8_code *code = entry.registers[JITSCOPE_REGISTER_IP]
                                              ? jitscope_v8_lookup_machine_code(process, walk, &entry).code
                                              : NULL;
    add_frame(level, code && code->kind == JITSCOPE_V8_CODE_BASELINE ? code->body : NULL, 0);
}

/* A waiting thread's sample has no frame pointer, and the C++ that it waits in need not have saved one. */
static const struct jitscope_frame_state *with_frame_pointer(const struct jitscope_vm_walk *walk,
                                                             const struct jitscope_frame_state *frame,
                                                             struct jitscope_frame_state *room) {
    if (jitscope_frame_knows(frame, JITSCOPE_REGISTER_FP) || !walk->recover_frame_pointer)
        return frame;
    *room = *frame;
    walk->recover_frame_pointer(walk->context, room);
    return room;
}

static void step_builtin(struct jitscope_v8_process *process, const struct jitscope_vm_walk *walk,
                         const struct jitscope_frame_state *frame, uint64_t home, bool is_in_file,
                         struct jitscope_vm_level *level) {
    /* The deoptimiser makes frames that return to the very start of a builtin. */
    const struct jitscope_v8_builtin *builtin =
        jitscope_v8_builtins_find(&process->builtins, home + !frame->interrupted);
    bool is_continuation = builtin && home < process->builtins.blob.code + builtin->offset;
    if (is_continuation)
        home++;
    else
        builtin = jitscope_v8_builtins_find(&process->builtins, home);
    if (!builtin)
        return;
    struct jitscope_frame_state completed;
    frame = with_frame_pointer(walk, frame, &completed);
    struct jitscope_return_place place = {0};
    if (frame->interrupted || (builtin->role != JITSCOPE_V8_ROLE_INTERPRETER && !is_continuation))
        place = jitscope_v8_lookup_place_in_builtin(process, walk, builtin, home + !frame->interrupted);
    bool has_frame = !step_to_caller(walk, frame, place, level) || place.kind == JITSCOPE_RETURN_IN_FRAME;
    if (builtin->role == JITSCOPE_V8_ROLE_INTERPRETER && has_frame &&
        name_interpreted(process, walk, frame, level))
        return;

    level->keeps_address = is_in_file && process->builtins.have_symbols && !is_continuation;
    if (!level->keeps_address)
        add_frame(level, builtin->body, home - process->builtins.blob.code - builtin->offset);
    uint64_t closure = has_frame ? jitscope_v8_lookup_sight(process, walk, frame).closure : 0;
    if (builtin->role == JITSCOPE_V8_ROLE_BASELINE_EPILOGUE && closure)
        name_baseline(process, walk, closure, level);
    if (!frame->interrupted)
        return;
    if (builtin->role == JITSCOPE_V8_ROLE_BASELINE_PROLOGUE && place.is_before_prologue)
        name_baseline(process, walk, frame->registers[JITSCOPE_V8_CLOSURE_REGISTER], level);
    /* The caller needs the offset that a handler has not saved, and the closure that has not been pushed. */
    unsigned passed = builtin->role == JITSCOPE_V8_ROLE_HANDLER ? JITSCOPE_V8_BYTECODE_OFFSET_REGISTER
                      : builtin->role == JITSCOPE_V8_ROLE_BASELINE_PROLOGUE ? JITSCOPE_V8_CLOSURE_REGISTER
                                                                            : 0;
    if (passed) {
        level->caller.registers[passed] = frame->registers[passed];
        level->caller.known |= frame->known & 1U << passed;
    }
}

static void step_generated(struct jitscope_v8_process *process, const struct jitscope_vm_walk *walk,
                           const struct jitscope_frame_state *frame, struct jitscope_vm_level *level) {
    struct jitscope_frame_state completed;
    frame = with_frame_pointer(walk, frame, &completed);
    struct jitscope_v8_found found = jitscope_v8_lookup_machine_code(process, walk, frame);
    if (found.builtin)
        step_builtin(process, walk, frame, found.builtin, false, level);
    if (!found.is_known)
        return;
    bool has_frame =
        !step_to_caller(walk, frame, found.place, level) || found.place.kind == JITSCOPE_RETURN_IN_FRAME;
    const struct jitscope_v8_code *code = found.code;
    if (!code || (code->kind == JITSCOPE_V8_CODE_INTERPRETER && has_frame &&
                  name_interpreted(process, walk, frame, level)))
        return;
    uint64_t offset = jitscope_frame_address(frame) - code->start;
    /* A pending call of code that has been discarded returns to the start of its exit. */
    bool returns_to_exit =
        !frame->interrupted && code->shared && code->kind != JITSCOPE_V8_CODE_BASELINE &&
        jitscope_v8_x86_is_deoptimisation_exit(code->body->description.code.ranges, offset + 1);
    add_frame(level, code->body, offset + returns_to_exit);
}

static void step(void *state, const struct jitscope_vm_walk *walk, const struct jitscope_frame_state *frame,
                 struct jitscope_vm_level *level) {
    struct jitscope_v8_process *process = state;
    if (walk->depth == 0)
        jitscope_v8_lookup_tidy(process, walk->time);
    uint64_t address = jitscope_frame_address(frame), home;
    if (address - process->builtins.blob.code < process->builtins.size)
        step_builtin(process, walk, frame, address, true, level);
    else if (walk->find_origin(walk->context, address) == JITSCOPE_CODE_IN_FILE)
        step_builtin(process, walk, frame, process->subject->find_home(process->subject->context, address),
                     true, level);
    else if ((home = jitscope_v8_builtins_recall_copy(&process->builtins, address)))
        step_builtin(process, walk, frame, home, false, level);
    else
        step_generated(process, walk, frame, level);
}

const struct jitscope_vm_reader jitscope_v8_reader = {.libraries = "@(libnode.so*|libv8*.so*)",
                                                      .telltale = JITSCOPE_V8_TELLTALE,
                                                      .open = open_process,
                                                      .close = close_process,
                                                      .step = step};
