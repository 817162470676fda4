#include "profiler/arch/x86_64/x86_64.h"

#include "object/arch/x86_64.h"
#include "profiler/arch/x86_64/callee.h"
#include "profiler/arch/x86_64/decoding.h"
#include "profiler/arch/x86_64/flow.h"
#include "profiler/arch/x86_64/frame_depth.h"
#include "profiler/arch/x86_64/instruction_text.h"
#include "profiler/arch/x86_64/lookahead.h"
#include "profiler/arch/x86_64/return_place.h"

enum { WORD = sizeof(uint64_t) };

/* As in x86's <asm/perf_regs.h>, which another CPU's system does not have. */
static const uint8_t perf_registers[JITSCOPE_REGISTER_COUNT] = {
    [JITSCOPE_RAX] = 0,  [JITSCOPE_RBX] = 1,  [JITSCOPE_RCX] = 2,  [JITSCOPE_RDX] = 3,  [JITSCOPE_RSI] = 4,
    [JITSCOPE_RDI] = 5,  [JITSCOPE_RBP] = 6,  [JITSCOPE_RSP] = 7,  [JITSCOPE_RIP] = 8,  [JITSCOPE_R8] = 16,
    [JITSCOPE_R9] = 17,  [JITSCOPE_R10] = 18, [JITSCOPE_R11] = 19, [JITSCOPE_R12] = 20, [JITSCOPE_R13] = 21,
    [JITSCOPE_R14] = 22, [JITSCOPE_R15] = 23,
};

/* glibc's control block, whose first and third words point to itself. The second would too in an empty list.
 */
static bool holds_stack_end(const struct jitscope_stack_copy *memory) {
    enum { ALIGNMENT = 64 };
    uint64_t words[3];
    for (size_t offset = -memory->start % ALIGNMENT; offset + sizeof words <= memory->size;
         offset += ALIGNMENT) {
        memcpy(words, memory->bytes + offset, sizeof words);
        if (words[0] == memory->start + offset && words[2] == words[0] && words[1] != words[0])
            return true;
    }
    return false;
}

const struct jitscope_arch jitscope_arch_x86_64 = {
    .elf = &jitscope_elf_arch_x86_64,
    .name = "x86_64",
    .perf_registers = perf_registers,
    .call_registers = {JITSCOPE_RDI, JITSCOPE_RSI, JITSCOPE_RDX, JITSCOPE_R10, JITSCOPE_R8, JITSCOPE_R9},
    .frame_pointer_rule =
        {.cfa = {.base = JITSCOPE_RBP, .offset = 2 * WORD},
         .values = {[JITSCOPE_RBP] = {.base = JITSCOPE_RBP, .loaded = true},
                    [JITSCOPE_RIP] = {.base = JITSCOPE_RBP, .offset = WORD, .loaded = true}},
         .restored = 1U << JITSCOPE_RBP | 1U << JITSCOPE_RIP},
    .read_call = jitscope_x86_flow_read_call,
    .look_ahead = jitscope_x86_lookahead_run,
    .skip_to_epilogue = jitscope_x86_lookahead_skip_to_epilogue,
    .measure_frame = jitscope_x86_frame_depth_measure,
    .fit_call = jitscope_x86_callee_fit,
    .find_return_place = jitscope_x86_return_place_find,
    .holds_stack_end = holds_stack_end,
    .measure_function = jitscope_x86_flow_measure_function,
    .next_target = jitscope_x86_flow_next_target,
    .decode = jitscope_x86_instruction_describe,
    .spell = jitscope_x86_instruction_spell,
};
