#include "profiler/vm/v8/x86_64.h"

#include "base/must.h"

enum {
    WORD = sizeof(uint64_t),
    /* How many instructions to look at. JavaScript lacks a frame only in its short prologue and epilogue. */
    JAVASCRIPT_ALLOWANCE = 32,
    STUB_ALLOWANCE = 300,
    MAX_BEFORE_SETUP = 32,
};

enum {
    PUSH_RBP = 0x55,
    TRAP = 0xcc,
    JMP = 0xe9,
    SHORT_JMP = 0xeb,
    TWO_BYTE = 0x0f,
    JCC = 0x80,
    JCC_MASK = 0xf0
};

static const struct jitscope_return_place in_frame = {.kind = JITSCOPE_RETURN_IN_FRAME},
                                          on_top = {.kind = JITSCOPE_RETURN_ON_STACK};

/* The first tiers of JavaScript and WebAssembly start by calling a builtin, which builds their frame. */
static bool is_before_setup(const struct jitscope_arch *arch, const struct jitscope_range *code,
                            uint64_t offset) {
    const uint8_t *bytes = code->bytes;
    struct jitscope_decoded decoded;
    for (uint64_t at = 0; at < MAX_BEFORE_SETUP && at < code->size && bytes[at] != PUSH_RBP;
         at += decoded.size) {
        if (!arch->decode(&(struct jitscope_range){code->address + at, code->size - at, bytes + at},
                          &decoded))
            return false;
        if (decoded.flow == JITSCOPE_FLOW_CALL)
            return offset <= at;
    }
    return false;
}

struct jitscope_return_place jitscope_v8_x86_place_in_code(const struct jitscope_arch *arch,
                                                           enum jitscope_v8_code_kind kind,
                                                           const struct jitscope_range *code,
                                                           uint64_t offset) {
    if (!code->bytes)
        return in_frame;
    if ((kind == JITSCOPE_V8_CODE_BASELINE || kind == JITSCOPE_V8_CODE_WASM) && offset < MAX_BEFORE_SETUP &&
        is_before_setup(arch, code, offset))
        return on_top;
    if (kind == JITSCOPE_V8_CODE_BASELINE) /* a builtin takes its frame down, too */
        return in_frame;
    bool is_optimised = kind == JITSCOPE_V8_CODE_MAGLEV || kind == JITSCOPE_V8_CODE_TURBOFAN;
    struct jitscope_return_place place =
        arch->find_return_place(code, offset, is_optimised ? JAVASCRIPT_ALLOWANCE : STUB_ALLOWANCE);
    /* In the others, a jump through a register is a switch or a regular expression's backtracking. */
    bool makes_tail_calls = kind == JITSCOPE_V8_CODE_STUB || kind == JITSCOPE_V8_CODE_INTERPRETER ||
                            kind == JITSCOPE_V8_CODE_JUMP_TABLE;
    return place.is_sure || makes_tail_calls ? place : in_frame;
}

struct jitscope_return_place jitscope_v8_x86_place_in_builtin(const struct jitscope_arch *arch,
                                                              const struct jitscope_range *code,
                                                              uint64_t offset) {
    return arch->find_return_place(code, offset, STUB_ALLOWANCE);
}

bool jitscope_v8_x86_find_caller(const struct jitscope_vm_walk *walk,
                                 const struct jitscope_frame_state *frame, struct jitscope_return_place place,
                                 struct jitscope_frame_state *caller_out) {
    uint64_t top = frame->registers[JITSCOPE_RSP], base = frame->registers[JITSCOPE_RBP],
             *to = caller_out->registers;
    *caller_out =
        (struct jitscope_frame_state){.registers = {[JITSCOPE_RSP] = top, [JITSCOPE_RBP] = base},
                                      .known = 1U << JITSCOPE_RIP | 1U << JITSCOPE_RSP | 1U << JITSCOPE_RBP};
    if (!jitscope_frame_knows(frame, JITSCOPE_RBP))
        return false;
    if (place.kind == JITSCOPE_RETURN_IN_REGISTER) {
        if (!frame->interrupted || !jitscope_frame_knows(frame, place.number))
            return false;
        to[JITSCOPE_RIP] = frame->registers[place.number];
    } else {
        bool has_frame = place.kind == JITSCOPE_RETURN_IN_FRAME;
        uint64_t slot = has_frame ? base + WORD : top + place.number;
        to[JITSCOPE_RSP] = slot + WORD;
        if ((has_frame && (base < top || !jitscope_stack_copy_read(&walk->stack, base, &to[JITSCOPE_RBP]))) ||
            !jitscope_stack_copy_read(&walk->stack, slot, &to[JITSCOPE_RIP]))
            return false;
        /* The caller may be in code that is newer than what is known of the mappings. */
        if (has_frame)
            return to[JITSCOPE_RIP] > UINT16_MAX;
    }
    return walk->find_origin(walk->context, to[JITSCOPE_RIP] - 1) != JITSCOPE_NOT_CODE;
}

void jitscope_v8_x86_scan_jumps(const struct jitscope_buffer *code, struct jitscope_v8_points *points) {
    uint32_t distance;
    for (uint32_t end = 2 + sizeof distance; end <= code->size; end++) {
        const uint8_t *after = code->data + end, *operand = after - sizeof distance;
        bool is_conditional = operand[-2] == TWO_BYTE && (operand[-1] & JCC_MASK) == JCC;
        if (is_conditional || operand[-1] == JMP)
            memcpy(&distance, operand, sizeof distance);
        else if (after[-2] == SHORT_JMP && after[-1] > INT8_MAX)
            distance = after[-1] - 256U;
        else
            continue;
        if (end + distance < code->size)
            JITSCOPE_MUST_APPEND(&points->jumps,
                                 (struct jitscope_v8_jump){end, end + distance, is_conditional});
    }
}

bool jitscope_v8_x86_is_deoptimisation_exit(const struct jitscope_range *code, uint64_t offset) {
    static const uint8_t call_by_root_register[] = {0x41, 0xff, 0x55};
    return code->bytes && offset + sizeof call_by_root_register <= code->size &&
           memcmp((const uint8_t *)code->bytes + offset, call_by_root_register,
                  sizeof call_by_root_register) == 0;
}

/* Nothing may call such code, so it stops there: Maglev's with a trap, and TurboFan's once it has pushed a
   frame, with a trap or by passing a reason to Abort. Other code goes on to make room on the stack. */
bool jitscope_v8_x86_is_osr(const struct jitscope_range *code) {
    static const uint8_t frame[] = {PUSH_RBP, 0x48, 0x89, 0xe5, 0x56, 0x57, 0x50},
                         reason[] = {0x48, 0xba, 0, 0, 0, 0};
    const uint8_t *bytes = code->bytes;
    if (!bytes || code->size < MAX_BEFORE_SETUP + sizeof reason)
        return false;
    const uint8_t *pushes = memmem(bytes, MAX_BEFORE_SETUP, frame, sizeof frame);
    return *bytes == TRAP || (pushes && (pushes[sizeof frame] == TRAP ||
                                         memcmp(pushes + sizeof frame, reason, sizeof reason) == 0));
}
