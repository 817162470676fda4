/* Erlang's BEAM, with its JIT: OTP 24 and later. modules.h finds its code, and this file walks its stacks.
 *
 * Erlang code runs with the machine's stack pointer in the Erlang process's own stack. All that lies there is
 * tagged, and only return addresses have the tag 0, so a frame's caller is the next such word. C code runs on
 * the thread's stack, from which a sample's copy does not reach the Erlang callers. */
#include "base/must.h"
#include "profiler/vm/beam/modules.h"
#include "profiler/vm/beam/symbol.h"
#include "profiler/vm/module.h"

#define SCHEDULER_LOOP "global::process_main"
#define PROCESS_END "erts_beamasm:normal_exit/0" /* where a process's first function returns to */

enum { WORD = sizeof(uint64_t), TAG_MASK = 3 };

/* DWARF's number for rbx. It points to the scheduler's registers, which lie just above the place where
   generated code calls C from. */
enum { SCHEDULER_REGISTER = 3, NEAR_SCHEDULER = 4096 };

struct beam {
    struct jitscope_beam_modules modules;
    uint64_t end_variable; /* holds the address of PROCESS_END, to which OTP 24 gives no name */
    uint64_t end;
};

static int open_beam(const struct jitscope_vm_subject *subject, void **state_out) {
    char release[sizeof "24"] = "";
    jitscope_vm_read(&subject->memory, jitscope_vm_symbol_address(subject, "etp_otp_release"), release,
                     sizeof release);
    struct beam *beam = jitscope_must_allocate(1, sizeof *beam);
    struct jitscope_beam_modules *modules = &beam->modules;
    modules->subject = subject;
    modules->format =
        memcmp(release, "24", sizeof release) == 0 ? JITSCOPE_BEAM_OTP_24 : JITSCOPE_BEAM_OTP_25;
    modules->descriptor = jitscope_vm_symbol_address(subject, "__jit_debug_descriptor");
    beam->end_variable = jitscope_vm_symbol_address(subject, "beam_normal_exit");
    *state_out = beam;
    return 0;
}

static void close_beam(void *state) {
    jitscope_beam_modules_free(&((struct beam *)state)->modules);
    free(state);
}

static bool is_on_erlang_stack(const struct jitscope_frame_state *frame) {
    return jitscope_frame_knows(frame, SCHEDULER_REGISTER) &&
           frame->registers[SCHEDULER_REGISTER] - frame->registers[JITSCOPE_REGISTER_SP] > NEAR_SCHEDULER;
}

/* A shared fragment may have been called with an address that has another tag. */
static bool scan_for_caller(const struct jitscope_beam_modules *modules,
                            const struct jitscope_stack_copy *stack, bool is_fragment,
                            struct jitscope_frame_state *frame) {
    uint64_t word;
    for (uint64_t place = frame->registers[JITSCOPE_REGISTER_SP];
         jitscope_stack_copy_read(stack, place, &word); place += WORD) {
        bool is_term = word & TAG_MASK;
        if ((!is_term || is_fragment) && jitscope_beam_modules_find(modules, word)) {
            frame->registers[JITSCOPE_REGISTER_IP] = word;
            frame->registers[JITSCOPE_REGISTER_SP] = place + WORD;
            frame->interrupted = false;
            return true;
        }
        if (!is_term && !frame->interrupted && !modules->has_frame_pointers)
            return false;
    }
    return false;
}

/* A function fills its slots only by its next call. Until then they may hold the return addresses of earlier
   calls, so the innermost frame's size is taken from its instructions. */
static bool step_by_instructions(const struct jitscope_beam_modules *modules,
                                 const struct jitscope_vm_walk *walk, struct jitscope_frame_state *frame) {
    struct jitscope_frame_state given = *frame, caller;
    if (!modules->has_frame_pointers) {
        given.registers[JITSCOPE_REGISTER_FP] = 0;
        given.known &= ~(1U << JITSCOPE_REGISTER_FP);
    }
    if (!walk->step_natively(walk->context, &given, &caller) ||
        !jitscope_beam_modules_find(modules, caller.registers[JITSCOPE_REGISTER_IP]))
        return false;
    frame->registers[JITSCOPE_REGISTER_IP] = caller.registers[JITSCOPE_REGISTER_IP];
    frame->registers[JITSCOPE_REGISTER_SP] = caller.registers[JITSCOPE_REGISTER_SP];
    frame->interrupted = false;
    return true;
}

static bool is_named(const struct jitscope_beam_function *function, const char *name) {
    return function && strcmp(function->name, name) == 0;
}

static enum jitscope_vm_step find_caller(struct beam *beam, const struct jitscope_vm_walk *walk,
                                         const struct jitscope_beam_function *function,
                                         struct jitscope_frame_state *frame) {
    struct jitscope_beam_modules *modules = &beam->modules;
    if (is_named(function, SCHEDULER_LOOP) || is_named(function, PROCESS_END))
        return JITSCOPE_VM_STEP_AT_START;
    if (!function || !function->body || !is_on_erlang_stack(frame))
        return JITSCOPE_VM_STEP_FAILED;
    bool is_fragment = function->body->description.is_runtime;
    if (!(frame->interrupted && !is_fragment && step_by_instructions(modules, walk, frame)) &&
        !scan_for_caller(modules, &walk->stack, is_fragment, frame))
        return JITSCOPE_VM_STEP_FAILED;
    uint64_t address = frame->registers[JITSCOPE_REGISTER_IP];
    struct jitscope_beam_entry *entry = jitscope_beam_modules_find(modules, address);
    return address == beam->end ||
                   is_named(jitscope_beam_modules_function(modules, entry, address), PROCESS_END)
               ? JITSCOPE_VM_STEP_AT_START
               : JITSCOPE_VM_STEP_TAKEN;
}

static void step(void *state, const struct jitscope_vm_walk *walk, const struct jitscope_frame_state *frame,
                 struct jitscope_vm_level *level) {
    struct beam *beam = state;
    struct jitscope_beam_modules *modules = &beam->modules;
    if (walk->depth == 0)
        jitscope_beam_modules_update(modules, walk->time);
    uint64_t address = jitscope_frame_address(frame);
    struct jitscope_beam_entry *entry = jitscope_beam_modules_find(modules, address);
    if (!entry)
        return;
    if (beam->end_variable && !beam->end)
        beam->end = jitscope_vm_read_u64(&modules->subject->memory, beam->end_variable);
    const struct jitscope_beam_function *function = jitscope_beam_modules_function(modules, entry, address);
    if (function && function->body)
        level->frames[level->frame_count++] = (struct jitscope_vm_frame){
            function->body, (uint32_t)(address - entry->code.address) - function->start};
    level->caller = *frame;
    level->step = find_caller(beam, walk, function, &level->caller);
}

static const struct jitscope_vm_reader reader = {.libraries = "libbeam*",
                                                 .telltale = "enif_make_atom",
                                                 .open = open_beam,
                                                 .close = close_beam,
                                                 .step = step};

static const struct jitscope_vm_rule purposes[] = {
    {JITSCOPE_PURPOSE_COLLECTS, "beam*", .name = "erts_garbage_collect*"},
    {JITSCOPE_PURPOSE_COMPILES, "beam*", .name = "@(erts_prepare_loading|beamasm_*)"},
    {0},
};

const struct jitscope_vm jitscope_vm_beam = {
    .binaries = "beam?(.*)",
    .reader = &reader,
    .parse_symbol = jitscope_beam_symbol_parse,
    .perf_map_prefix = JITSCOPE_BEAM_MAP_PREFIX,
    .purposes = purposes,
};
