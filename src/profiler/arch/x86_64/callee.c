#include "profiler/arch/x86_64/callee.h"

#include <elf.h>

#include "base/must.h"
#include "object/arch/x86_64.h"
#include "profiler/arch/x86_64/decoding.h"

enum { WORD = sizeof(uint64_t), MAX_TARGETS = 32, LARGEST_FUNCTION = 256 * 1024 };

/* The code that a call can reach without making another frame. */
struct reach {
    const struct jitscope_code_view *view;
    uint64_t targets[MAX_TARGETS];
    size_t count;
    bool is_open; /* it may also reach code that is not listed */
};

static void add_target(struct reach *reach, uint64_t address) {
    for (size_t i = 0; i < reach->count; i++)
        if (reach->targets[i] == address)
            return;
    if (reach->count == MAX_TARGETS)
        reach->is_open = true;
    else
        reach->targets[reach->count++] = address;
}

static void add_target_in_slot(struct reach *reach, uint64_t slot) {
    uint64_t target;
    if (reach->view->read_slot(reach->view->context, slot, &target))
        add_target(reach, target);
    else
        reach->is_open = true;
}

static bool holds(struct jitscope_range range, uint64_t address) {
    return address - range.address < range.size;
}

static uint64_t add_distance(uint64_t end, const uint8_t *bytes) {
    int32_t distance;
    memcpy(&distance, bytes, sizeof distance);
    return end + (uint64_t)(int64_t)distance;
}

/* The linker's stubs share one entry of the unwind data, if they have any. */
static bool follow_stub(struct reach *reach, uint64_t address) {
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, jump_through_slot[] = {0xff, 0x25};
    enum { BND = 0xf2, JUMP_LENGTH = 6 };
    uint8_t bytes[sizeof endbr64 + 1 + JUMP_LENGTH] = {0};
    reach->view->read_code(reach->view->context, address, bytes, sizeof bytes);
    size_t at = memcmp(bytes, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    at += bytes[at] == BND;
    if (memcmp(bytes + at, jump_through_slot, sizeof jump_through_slot) != 0)
        return false;
    add_target_in_slot(reach,
                       add_distance(address + at + JUMP_LENGTH, bytes + at + sizeof jump_through_slot));
    return true;
}

/* Within a frame, a computed jump is a switch's. */
static bool may_be_tail_call(const struct reach *reach, uint64_t address) {
    struct jitscope_frame_rule rule;
    return !reach->view->read_rule(reach->view->context, EM_X86_64, address, &rule) ||
           (rule.cfa.base == JITSCOPE_RSP && rule.cfa.offset == WORD);
}

static void follow_jumps(struct reach *reach, struct jitscope_range function) {
    uint8_t *bytes = jitscope_must_allocate(function.size, 1);
    size_t size = reach->view->read_code(reach->view->context, function.address, bytes, function.size),
           at = 0;
    for (ZydisDecodedInstruction instruction;
         jitscope_x86_instruction_decode(bytes + at, size - at, &instruction, NULL);
         at += instruction.length) {
        enum jitscope_flow flow = jitscope_x86_instruction_flow(&instruction);
        if (flow != JITSCOPE_FLOW_JUMP && flow != JITSCOPE_FLOW_BRANCH)
            continue;
        uint64_t address = function.address + at;
        uint64_t target = address + instruction.length + (uint64_t)instruction.raw.imm[0].value.s;
        struct jitscope_range other;
        if (!instruction.raw.imm[0].is_relative)
            reach->is_open |= may_be_tail_call(reach, address);
        else if (holds(function, target) || follow_stub(reach, target))
            continue;
        else
            add_target(reach, reach->view->find_function(reach->view->context, target, &other) ? other.address
                                                                                               : target);
    }
    reach->is_open |= at < function.size;
    free(bytes);
}

/* The bytes before a return address can also be the end of another call. They then seldom give an address of
   code, which leaves the question open. */
static void follow_call(struct reach *reach, uint64_t return_address) {
    enum { DIRECT_CALL = 0xe8, LENGTH = 6 };
    static const uint8_t call_through_slot[] = {0xff, 0x15};
    uint8_t bytes[LENGTH];
    if (reach->view->read_code(reach->view->context, return_address - LENGTH, bytes, LENGTH) != LENGTH)
        return;
    uint64_t address = add_distance(return_address, bytes + sizeof call_through_slot);
    if (bytes[1] == DIRECT_CALL) {
        add_target(reach, address);
    } else if (memcmp(bytes, call_through_slot, sizeof call_through_slot) == 0) {
        add_target_in_slot(reach, address);
        reach->is_open = true; /* it may be a variable, which has changed since */
    }
}

enum jitscope_call_fit jitscope_x86_callee_fit(const struct jitscope_code_view *view, uint64_t return_address,
                                               uint64_t callee) {
    struct reach reach = {.view = view};
    follow_call(&reach, return_address);
    for (size_t i = 0; i < reach.count; i++) {
        struct jitscope_range function;
        if (follow_stub(&reach, reach.targets[i]))
            continue;
        bool is_known = view->find_function(view->context, reach.targets[i], &function);
        if (is_known && holds(function, callee))
            return JITSCOPE_CALL_FITS;
        if (is_known && function.size <= LARGEST_FUNCTION)
            follow_jumps(&reach, function);
        else
            reach.is_open = true;
    }
    return reach.count == 0 || reach.is_open ? JITSCOPE_CALL_MAY_FIT : JITSCOPE_CALL_LEADS_ELSEWHERE;
}
