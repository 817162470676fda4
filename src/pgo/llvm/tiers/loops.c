/* Finding loops, and what is live at their tops. */
#include "pgo/llvm/tiers/loops.h"

#include <errno.h>

#include "pgo/llvm/tiers/flow.h"

#define TOO_MANY_VALUES "too many values are live in it"

struct header {
    jitscope_ir_values live; /* after a first item that is left for the loop's number */
    const char *obstacle;
    struct jitscope_tier_loop *loop; /* the innermost that the block is in */
};

struct finder {
    struct jitscope_flow_graph flow;
    struct header *headers; /* one for each block */
    size_t depth;           /* of the flow's stack */
};

static int add_live(const struct finder *finder, const struct jitscope_flow_block *node, LLVMValueRef value) {
    struct header *header = &finder->headers[node - finder->flow.blocks];
    if (!node->is_header || header->obstacle)
        return 0;
    if (header->live.count > JITSCOPE_LOOP_MOST_VALUES)
        header->obstacle = TOO_MANY_VALUES;
    else if (!LLVMTypeIsSized(LLVMTypeOf(value)))
        header->obstacle = "a token is live in it";

    return jitscope_ir_values_add(&header->live, value);
}

static void visit(struct finder *finder, const void *walk, LLVMBasicBlockRef block) {
    struct jitscope_flow_block *node = jitscope_flow_find(&finder->flow, block);
    if (node->visit != walk) {
        node->visit = walk;
        finder->flow.stack[finder->depth++] = node;
    }
}

/* Variables in memory. One whose life begins and ends between two trips need not be handed over, and the next
 * tier can then keep it in registers. */

static bool marks_life(LLVMValueRef instruction, const char *mark, LLVMValueRef variable) {
    return jitscope_ir_calls(instruction, mark) &&
           LLVMGetOperand(instruction, LLVMGetNumArgOperands(instruction) - 1) == variable;
}

static bool ends_life_from(LLVMValueRef first, LLVMValueRef variable) {
    JITSCOPE_EACH_USE (use, variable) {
        LLVMValueRef end = LLVMGetUser(use);
        if (LLVMGetInstructionParent(end) != LLVMGetInstructionParent(first) ||
            !marks_life(end, "llvm.lifetime.end", variable))
            continue;
        for (; end; end = LLVMGetPreviousInstruction(end))
            if (end == first)
                return true;
    }
    return false;
}

static LLVMValueRef find_only_start(LLVMValueRef variable) {
    LLVMValueRef start = NULL;
    JITSCOPE_EACH_USE (use, variable) {
        if (!marks_life(LLVMGetUser(use), "llvm.lifetime.start", variable))
            continue;
        if (start)
            return NULL;
        start = LLVMGetUser(use);
    }
    return start;
}

static void visit_successors(struct finder *finder, const void *walk, LLVMBasicBlockRef block) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
        visit(finder, walk, LLVMGetSuccessor(terminator, i));
}

static bool lives_within_a_trip(struct finder *finder, LLVMValueRef variable) {
    LLVMValueRef start = jitscope_ir_is_fixed_variable(variable) ? find_only_start(variable) : NULL;
    if (!start)
        return false;
    bool is_within = true;
    if (!ends_life_from(start, variable))
        visit_successors(finder, start, LLVMGetInstructionParent(start));
    while (finder->depth > 0) {
        const struct jitscope_flow_block *node = finder->flow.stack[--finder->depth];
        is_within &= !node->is_header;
        if (is_within && !ends_life_from(LLVMGetFirstInstruction(node->block), variable))
            visit_successors(finder, start, node->block);
    }
    /* An address that was worked out elsewhere would lead to the old frame. */
    JITSCOPE_EACH_USE (use, variable) {
        LLVMBasicBlockRef block = LLVMGetInstructionParent(LLVMGetUser(use));
        is_within &= block == LLVMGetInstructionParent(start) ||
                     jitscope_flow_find(&finder->flow, block)->visit == start;
    }
    return is_within && LLVMGetInstructionParent(start) != LLVMGetInstructionParent(variable);
}

/* Values */

static void note_live_on_entry(struct finder *finder, LLVMValueRef value, LLVMBasicBlockRef block) {
    if (!LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) != block)
        visit(finder, value, block);
}

/* Walks back from each use to the definition, and adds the value to every header on the way. */
static int trace_value(struct finder *finder, LLVMValueRef value) {
    JITSCOPE_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAPHINode(user)) {
            note_live_on_entry(finder, value, LLVMGetInstructionParent(user));
            continue;
        }
        for (unsigned i = 0; i < LLVMCountIncoming(user); i++)
            if (LLVMGetIncomingValue(user, i) == value)
                note_live_on_entry(finder, value, LLVMGetIncomingBlock(user, i));
    }
    while (finder->depth > 0) {
        const struct jitscope_flow_block *node = finder->flow.stack[--finder->depth];
        if (add_live(finder, node, value) < 0)
            return -ENOMEM;
        JITSCOPE_EACH_EDGE_TO (edge, node->block)
            note_live_on_entry(finder, value, jitscope_flow_edge_start(edge));
    }
    return 0;
}

static int find_live_values(struct finder *finder, LLVMValueRef body) {
    int result = 0;
    for (unsigned i = 0; i < LLVMCountParams(body) && result == 0; i++)
        result = trace_value(finder, LLVMGetParam(body, i));
    JITSCOPE_EACH_INSTRUCTION (instruction, body) {
        if (result == 0 && LLVMIsAPHINode(instruction))
            result =
                add_live(finder, jitscope_flow_find(&finder->flow, LLVMGetInstructionParent(instruction)),
                         instruction);
        if (result == 0 && !lives_within_a_trip(finder, instruction))
            result = trace_value(finder, instruction);
    }
    return result;
}

/* That of a variable-length array, whose start is noted for nothing else. */
static bool ends_a_scope(LLVMValueRef restore) {
    LLVMValueRef start = LLVMGetOperand(restore, 0);
    bool is_plain = jitscope_ir_calls(start, "llvm.stacksave");
    JITSCOPE_IR_EACH (LLVMUseRef, use, is_plain ? LLVMGetFirstUse(start) : NULL, LLVMGetNextUse)
        is_plain &= jitscope_ir_calls(LLVMGetUser(use), "llvm.stackrestore");
    return is_plain;
}

/* Why the rest of a call could not run in a second frame, or NULL. */
static const char *find_obstacle(LLVMValueRef body, const struct jitscope_tier_function *function) {
    enum { SWIFT = 16, SWIFT_TAIL = 20 };
    if (function->has_stack_maps)
        return "its function has stack maps";
    if (LLVMGetFunctionCallConv(body) == SWIFT || LLVMGetFunctionCallConv(body) == SWIFT_TAIL)
        return "its function has one of Swift's calling conventions";
    bool is_variadic = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(body));
    JITSCOPE_EACH_INSTRUCTION (call, body) {
        if (LLVMIsACallBrInst(call))
            return "its function uses asm goto";
        if (!LLVMIsACallInst(call))
            continue;
        if (jitscope_ir_calls(call, "llvm.returnaddress") ||
            jitscope_ir_calls(call, "llvm.addressofreturnaddress"))
            return "its function reads its return address";
        if (jitscope_ir_calls(call, "llvm.stackrestore") && !ends_a_scope(call))
            return "its function moves the stack pointer";
        if (is_variadic && LLVMIsTailCall(call) &&
            LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(body))
            return "its function may pass its variadic arguments on";
    }
    return NULL;
}

static LLVMValueRef declare_marker(LLVMModuleRef module) {
    LLVMValueRef marker = LLVMGetNamedFunction(module, JITSCOPE_LOOP_MARKER);
    if (marker)
        return marker;
    LLVMTypeRef nothing = LLVMVoidTypeInContext(LLVMGetModuleContext(module));
    marker = LLVMAddFunction(module, JITSCOPE_LOOP_MARKER, LLVMFunctionType(nothing, NULL, 0, true));
    jitscope_ir_add_attribute(marker, "nounwind");
    return marker;
}

static void add_markers(const struct finder *finder, LLVMValueRef body,
                        struct jitscope_tier_function *function) {
    LLVMContextRef context = jitscope_ir_context(body);
    LLVMValueRef marker = declare_marker(LLVMGetGlobalParent(body));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    /* Each value adds a store to the first tier, and this keeps them in proportion. */
    size_t room = JITSCOPE_LOOP_MOST_VALUES + 2 * function->size;
    for (size_t i = 0; i < finder->flow.reached; i++) {
        struct jitscope_flow_block *node = finder->flow.by_opening[i];
        if (!node->is_header)
            continue;
        struct header *header = &finder->headers[node - finder->flow.blocks];
        if (!header->obstacle && header->live.count > room)
            header->obstacle = TOO_MANY_VALUES;
        size_t operand_count = header->obstacle ? 1 : header->live.count;
        room -= operand_count - 1;
        header->live.items[0] = jitscope_ir_word(context, function->loop_count);
        LLVMPositionBuilderBefore(builder, jitscope_ir_block_start(node->block));
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(marker), marker, header->live.items, operand_count,
                       "");

        struct jitscope_tier_loop *loop = &function->loops[function->loop_count++];
        *loop = (struct jitscope_tier_loop){
            .function = function, .outer = header->loop, .obstacle = header->obstacle};
        for (size_t count = jitscope_flow_list_loop(&finder->flow, node); count-- > 0;)
            finder->headers[finder->flow.stack[count] - finder->flow.blocks].loop = loop;
    }
    LLVMDisposeBuilder(builder);
}

static int mark(struct finder *finder, LLVMValueRef body, struct jitscope_tier_function *function) {
    size_t count = 0;
    for (size_t i = 0; i < finder->flow.count; i++)
        count += finder->flow.blocks[i].is_header;
    if (count == 0)
        return 0;
    finder->headers = calloc(finder->flow.count, sizeof *finder->headers);
    function->loops = calloc(count, sizeof *function->loops);
    if (!finder->headers || !function->loops)
        return -ENOMEM;
    const char *obstacle = find_obstacle(body, function);
    for (size_t i = 0; i < finder->flow.count; i++) {
        if (!finder->flow.blocks[i].is_header)
            continue;
        LLVMValueRef last = LLVMGetPreviousInstruction(jitscope_ir_block_start(finder->flow.blocks[i].block));
        finder->headers[i].obstacle =
            last && LLVMIsALandingPadInst(last) ? "only an exception can enter it" : obstacle;
        if (jitscope_ir_values_add(&finder->headers[i].live, NULL) < 0)
            return -ENOMEM;
    }
    int result = obstacle ? 0 : find_live_values(finder, body);
    if (result == 0)
        add_markers(finder, body, function);
    return result;
}

int jitscope_loops_mark(LLVMValueRef body, struct jitscope_tier_function *function) {
    struct finder finder = {0};
    int result = jitscope_flow_build(body, &finder.flow);
    if (result == 0)
        result = mark(&finder, body, function);
    for (size_t i = 0; finder.headers && i < finder.flow.count; i++)
        free(finder.headers[i].live.items);
    free(finder.headers);
    jitscope_flow_free(&finder.flow);
    return result;
}

LLVMValueRef jitscope_loop_find_marker(LLVMValueRef body, const struct jitscope_tier_loop *loop) {
    JITSCOPE_EACH_INSTRUCTION (instruction, body)
        if (jitscope_loop_is_marker(instruction) && jitscope_loop_of(instruction, loop->function) == loop)
            return instruction;
    return NULL;
}
