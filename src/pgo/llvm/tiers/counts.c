#include "pgo/llvm/tiers/counts.h"

#include <errno.h>

#include "base/clock.h"
#include "pgo/llvm/tiers/loops.h"

/* Settling has given every edge of a branch a block of its own. */
bool jitscope_counts_has_counter(LLVMBasicBlockRef block) {
    LLVMUseRef edge = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
    LLVMValueRef branch = edge && !LLVMGetNextUse(edge) ? LLVMGetUser(edge) : NULL;
    return branch && !LLVMIsAInvokeInst(branch) && LLVMGetNumSuccessors(branch) > 1;
}

enum jitscope_counted jitscope_counts_kind(LLVMValueRef instruction) {
    enum { SIZE_OPERAND = 2 };
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMSelect &&
        LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(instruction, 0))) == LLVMIntegerTypeKind)
        return JITSCOPE_COUNTED_SELECT;
    if (opcode != LLVMCall && opcode != LLVMInvoke)
        return JITSCOPE_COUNTED_NOTHING;
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    if (!LLVMIsAConstant(callee) && !LLVMIsAInlineAsm(callee))
        return JITSCOPE_COUNTED_TARGET;
    return LLVMIsAMemIntrinsic(instruction) && !LLVMIsAConstant(LLVMGetOperand(instruction, SIZE_OPERAND))
               ? JITSCOPE_COUNTED_SIZE
               : JITSCOPE_COUNTED_NOTHING;
}

uint64_t jitscope_counts_heat(const struct jitscope_tier_function *function, enum jitscope_tier_level tier) {
    uint64_t heat = jitscope_calls_in(function, tier);
    for (size_t i = 0; tier == JITSCOPE_COUNTING && i < function->counter_count; i++)
        heat += jitscope_count_read(&function->counters[i]);
    for (size_t i = 0; i < function->loop_count; i++)
        heat += jitscope_trips_in(&function->loops[i], tier);
    return heat;
}

static void divide(atomic_ulong *count, uint64_t divisor) {
    jitscope_count_write(count, (jitscope_count_read(count) + divisor - 1) / divisor);
}

void jitscope_counts_fade(struct jitscope_tier_function *function, uint64_t heat) {
    function->counting_since = jitscope_clock_read(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t divisor = jitscope_counts_heat(function, JITSCOPE_COUNTING) / JITSCOPE_MAX(heat, 1) + 1;
    divide(&function->in[JITSCOPE_COUNTING].calls.count, divisor);
    for (size_t i = 0; i < function->counter_count; i++)
        divide(&function->counters[i], divisor);
    for (size_t i = 0; i < function->loop_count; i++)
        divide(&function->loops[i].in[JITSCOPE_COUNTING].trips.count, divisor);
    for (size_t i = 0; i < function->site_count; i++) {
        struct jitscope_tier_site *site = &function->sites[i];
        for (size_t place = 0; place < JITSCOPE_TIER_SITE_VALUES; place++) {
            divide(&site->seen[place].count, divisor);
            divide(&site->seen[place].inherited, divisor);
        }
        jitscope_count_write(&site->faded, jitscope_site_counts_read(site).total);
    }
}

/* Blocks */

static uint64_t count_uncounted(const struct jitscope_block_counts *blocks,
                                const struct jitscope_flow_block *node,
                                const struct jitscope_tier_function *function) {
    if (node == blocks->flow.blocks)
        return jitscope_calls_in(function, JITSCOPE_COUNTING);
    if (node->is_header)
        return jitscope_trips_in(jitscope_loop_of(jitscope_ir_block_start(node->block), function),
                                 JITSCOPE_COUNTING);
    uint64_t count = 0;
    JITSCOPE_EACH_EDGE_TO (edge, node->block) {
        LLVMValueRef terminator = LLVMGetUser(edge);
        if (!LLVMIsAInvokeInst(terminator) || LLVMGetNormalDest(terminator) == node->block)
            count += jitscope_block_count(blocks, jitscope_flow_edge_start(edge));
    }
    return count;
}

int jitscope_block_counts_read(LLVMValueRef body, const struct jitscope_tier_function *function,
                               struct jitscope_block_counts *blocks) {
    *blocks = (struct jitscope_block_counts){0};
    const struct jitscope_flow_graph *flow = &blocks->flow;
    if (jitscope_flow_build(body, &blocks->flow) < 0 ||
        !(blocks->counts = calloc(flow->count, sizeof(uint64_t))))
        return -ENOMEM;
    for (size_t i = 0; i < flow->count; i++)
        if (jitscope_counts_has_counter(flow->blocks[i].block))
            blocks->counts[i] = jitscope_count_read(&function->counters[blocks->first_select++]);
    for (size_t i = flow->reached; i-- > 0;)
        if (!jitscope_counts_has_counter(flow->by_closing[i]->block))
            blocks->counts[flow->by_closing[i] - flow->blocks] =
                count_uncounted(blocks, flow->by_closing[i], function);
    return 0;
}

void jitscope_block_counts_free(struct jitscope_block_counts *blocks) {
    jitscope_flow_free(&blocks->flow);
    free(blocks->counts);
}

/* Sites */

static void rank(struct jitscope_site_counts *read, uint64_t value, uint64_t count) {
    for (size_t i = 0; i < read->count; i++)
        if (read->values[i] == value)
            return; /* two threads have each given it a place */
    size_t place = read->count;
    for (; place > 0 && read->counts[place - 1] < count; place--)
        if (place < JITSCOPE_PROMOTE_MOST_TARGETS) {
            read->values[place] = read->values[place - 1];
            read->counts[place] = read->counts[place - 1];
        }
    if (place < JITSCOPE_PROMOTE_MOST_TARGETS) {
        read->values[place] = value;
        read->counts[place] = count;
        read->count += read->count < JITSCOPE_PROMOTE_MOST_TARGETS;
    }
}

struct jitscope_site_counts jitscope_site_counts_read(const struct jitscope_tier_site *site) {
    struct jitscope_site_counts read = {.faded = jitscope_count_read(&site->faded)};
    for (size_t i = 0; i < JITSCOPE_TIER_SITE_VALUES; i++) {
        uint64_t count = jitscope_count_read(&site->seen[i].count);
        uint64_t inherited = jitscope_count_read(&site->seen[i].inherited);
        read.total += count;
        if (count > inherited)
            rank(&read, jitscope_count_read(&site->seen[i].value), count - inherited);
    }
    return read;
}

size_t jitscope_site_counts_worth_promoting(const struct jitscope_site_counts *read) {
    enum { LEAST_PERCENT_OF_ALL = 5, LEAST_PERCENT_OF_REST = 30 }; /* as in LLVM */
    uint64_t rest = read->total;
    size_t count = 0;
    while (count < read->count && read->counts[count] * 100 >= read->total * LEAST_PERCENT_OF_ALL &&
           read->counts[count] * 100 >= rest * LEAST_PERCENT_OF_REST)
        rest -= read->counts[count++];
    return jitscope_promotion_pays(read->total - rest, read->total) ? count : 0;
}
