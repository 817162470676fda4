#include "pgo/llvm/tiers/surprises.h"

#include <llvm-c/DebugInfo.h>

#include "pgo/llvm/cxx/rewrite.h"
#include "pgo/llvm/ir_build.h"
#include "pgo/llvm/tiers/loop_resume.h"

enum {
    LONG_CALL = 1 << 16, /* counts */
    RARE = 1 << 14,      /* times less likely than the other edges of its branch */
};

/* Leaving */

static struct jitscope_tier_loop *find_main_loop(const struct jitscope_tier_function *function) {
    uint64_t calls = jitscope_calls_in(function, JITSCOPE_COUNTING), most = calls;
    struct jitscope_tier_loop *busiest = NULL, *outermost = NULL;
    if (jitscope_counts_heat(function, JITSCOPE_COUNTING) / LONG_CALL < calls)
        return NULL;
    for (size_t i = 0; i < function->loop_count; i++)
        if (jitscope_trips_in(&function->loops[i], JITSCOPE_COUNTING) > most) {
            busiest = &function->loops[i];
            most = jitscope_trips_in(busiest, JITSCOPE_COUNTING);
        }
    for (struct jitscope_tier_loop *loop = busiest; loop; loop = loop->outer)
        if (!loop->obstacle && jitscope_trips_in(loop, JITSCOPE_COUNTING) > calls)
            outermost = loop;
    return outermost;
}

/* A loop that has done all it can do is left alone, since a way out would keep it from being vectorised. */
static bool can_surprise(const struct jitscope_block_counts *blocks, LLVMBasicBlockRef header) {
    const struct jitscope_flow_graph *flow = &blocks->flow;
    for (size_t i = jitscope_flow_list_loop(flow, jitscope_flow_find(flow, header)); i-- > 0;) {
        LLVMBasicBlockRef block = flow->stack[i]->block;
        if (jitscope_block_count(blocks, block) == 0)
            return true;
        JITSCOPE_IR_EACH (LLVMValueRef, call, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
            if (jitscope_ir_is_call(call) && !jitscope_loop_is_marker(call) &&
                !jitscope_ir_calls(call, "llvm."))
                return true;
    }
    return false;
}

static LLVMValueRef value_on_edge(LLVMValueRef value, LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
    if (LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) == to)
        for (unsigned i = 0; i < LLVMCountIncoming(value); i++)
            if (LLVMGetIncomingBlock(value, i) == from)
                return LLVMGetIncomingValue(value, i);
    return value;
}

/* An interpreter's dispatch cannot afford a check, so only the handlers that have never run get one. */
static LLVMValueRef mark_unused_edges(LLVMValueRef marker, const struct jitscope_block_counts *blocks) {
    LLVMBasicBlockRef header = LLVMGetInstructionParent(marker);
    JITSCOPE_ARRAY(LLVMBasicBlockRef) unused = {0};
    JITSCOPE_EACH_EDGE_TO (edge, header)
        if (jitscope_block_count(blocks, jitscope_flow_edge_start(edge)) == 0 &&
            LLVMIsABranchInst(LLVMGetUser(edge)) && JITSCOPE_ARRAY_RESERVE(&unused, unused.count + 1) == 0)
            unused.items[unused.count++] = jitscope_flow_edge_start(edge);
    LLVMBasicBlockRef side =
        unused.count ? jitscope_cxx_gather_edges(header, unused.items, unused.count) : NULL;
    free(unused.items);
    if (!side)
        return marker;
    LLVMValueRef copy = LLVMInstructionClone(marker);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(copy); i++)
        LLVMSetOperand(copy, i, value_on_edge(LLVMGetOperand(copy, i), side, header));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(jitscope_ir_context(marker));
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(side));
    LLVMInsertIntoBuilder(builder, copy);
    LLVMDisposeBuilder(builder);
    return copy;
}

LLVMValueRef jitscope_surprises_choose_exit(LLVMValueRef body, struct jitscope_version *version,
                                            const struct jitscope_block_counts *blocks) {
    struct jitscope_tier_loop *loop = version->loop ? version->loop : find_main_loop(version->function);
    LLVMValueRef marker = loop ? jitscope_loop_find_marker(body, loop) : NULL;
    if (!marker || !can_surprise(blocks, LLVMGetInstructionParent(marker)))
        return NULL;
    version->exit_loop = loop;
    return LLVMIsASwitchInst(LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(marker)))
               ? mark_unused_edges(marker, blocks)
               : marker;
}

/* if (exit) return exit(&(state){live values}); */
void jitscope_surprises_add_exit(LLVMValueRef marker, const struct jitscope_version *version) {
    LLVMContextRef context = jitscope_ir_context(marker);
    LLVMBasicBlockRef head = LLVMGetInstructionParent(marker), rest = jitscope_cxx_split_block(marker);
    LLVMBasicBlockRef leave = LLVMAppendBasicBlockInContext(context, LLVMGetBasicBlockParent(head), "");
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, head);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(marker));
    LLVMValueRef exit = jitscope_ir_build_host_load(builder, LLVMInt64TypeInContext(context), &version->exit);
    /* A call leaves once at most, and a heavier edge would make the loop seem short. */
    LLVMValueRef items[] = {LLVMConstInt(LLVMInt32TypeInContext(context), INT32_MAX, false),
                            LLVMConstInt(LLVMInt32TypeInContext(context), 1, false)};
    LLVMSetMetadata(
        LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, exit, ""), rest, leave),
        jitscope_ir_metadata_kind(context, "prof"),
        jitscope_ir_profile_node(context, "branch_weights", &(jitscope_ir_values){items, .count = 2}));
    LLVMPositionBuilderAtEnd(builder, leave);
    jitscope_loop_build_leaving(builder, marker, exit, true);
    LLVMDisposeBuilder(builder);
}

/* Counting */

/* `weights` has one for each successor. */
static bool is_rare(LLVMValueRef branch, const LLVMValueRef *weights, unsigned successor) {
    LLVMBasicBlockRef block = LLVMGetSuccessor(branch, successor);
    uint64_t own = 0, all = 0;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
        if (!LLVMIsAConstantInt(weights[i]) || (i < successor && LLVMGetSuccessor(branch, i) == block))
            return false;
        all += LLVMConstIntGetZExtValue(weights[i]);
        own += LLVMGetSuccessor(branch, i) == block ? LLVMConstIntGetZExtValue(weights[i]) : 0;
    }
    return own * RARE < all && !LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(block));
}

static bool count_rare_edges(LLVMBuilderRef builder, LLVMValueRef branch, struct jitscope_tier_unit *unit) {
    LLVMContextRef context = jitscope_ir_context(branch);
    LLVMValueRef node = LLVMGetMetadata(branch, jitscope_ir_metadata_kind(context, "prof"));
    unsigned count = LLVMGetNumSuccessors(branch), operand_count = node ? LLVMGetMDNodeNumOperands(node) : 0;
    LLVMValueRef *operands = operand_count > count ? calloc(operand_count, sizeof *operands) : NULL;
    if (!operands)
        return false;
    LLVMGetMDNodeOperands(node, operands);
    bool found = false;
    for (unsigned i = 0; i < count; i++) {
        LLVMBasicBlockRef block =
            is_rare(branch, operands + operand_count - count, i) ? jitscope_cxx_own_block(branch, i) : NULL;
        if (!block)
            continue;
        LLVMPositionBuilderBefore(builder, jitscope_ir_block_start(block));
        jitscope_ir_build_host_add(builder, &unit->surprises, jitscope_ir_word(context, 1));
        found = true;
    }
    free(operands);
    return found;
}

bool jitscope_surprises_add_counters(LLVMValueRef body, struct jitscope_tier_unit *unit) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(jitscope_ir_context(body));
    bool found = false;
    JITSCOPE_EACH_BLOCK (block, body) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        if (LLVMGetNumSuccessors(branch) > 1 && !LLVMIsAInvokeInst(branch) && !LLVMIsACallBrInst(branch))
            found |= count_rare_edges(builder, branch, unit);
    }
    LLVMDisposeBuilder(builder);
    return found;
}
