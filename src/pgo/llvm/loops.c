/* Finding loops, and what is live at their tops. */
#include "pgo/llvm/loops.h"

#include <errno.h>

enum { MOST_LIVE_VALUES = 512 }; /* bounds the code that each loop adds to the first tier */

struct block {
    LLVMBasicBlockRef block;
    enum { UNSEEN, OPEN, CLOSED } state;
    unsigned next_successor;
    bool is_header;
    LLVMValueRef last_live;  /* the latest value that was found to be live on entry */
    jitscope_ir_values live; /* of a header; after a first item that is left for the loop's number */
};

struct graph {
    struct block *blocks;
    size_t count;
    struct jitscope_table by_block;
    struct block **order; /* in which a depth-first search first meets them */
    size_t reached;
    struct block **stack;
};

static struct block *find_block(const struct graph *graph, LLVMBasicBlockRef block) {
    return jitscope_table_get_pointer(&graph->by_block, (uintptr_t)block);
}

static int build_graph(struct graph *graph, LLVMValueRef function) {
    size_t count = LLVMCountBasicBlocks(function);
    graph->blocks = calloc(count, sizeof *graph->blocks);
    graph->order = calloc(count, sizeof *graph->order);
    graph->stack = calloc(count, sizeof *graph->stack);
    if (!graph->blocks || !graph->order || !graph->stack)
        return -ENOMEM;
    JITSCOPE_EACH_BLOCK (block, function) {
        struct block *node = &graph->blocks[graph->count++];
        node->block = block;
        if (jitscope_table_put(&graph->by_block, (uintptr_t)block, (uintptr_t)node) < 0)
            return -ENOMEM;
    }
    return 0;
}

static void free_graph(struct graph *graph) {
    for (size_t i = 0; i < graph->count; i++)
        free(graph->blocks[i].live.items);
    free(graph->blocks);
    free(graph->order);
    free(graph->stack);
    jitscope_table_free(&graph->by_block);
}

/* A header is a block that an edge leads back to while the search is still below it. Returns whether there is
 * one.
 */
static bool find_headers(struct graph *graph) {
    bool found = false;
    size_t depth = 0;
    graph->stack[depth++] = graph->blocks;
    while (depth > 0) {
        struct block *node = graph->stack[depth - 1];
        if (node->state == UNSEEN) {
            node->state = OPEN;
            graph->order[graph->reached++] = node;
        }
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(node->block);
        if (node->next_successor == LLVMGetNumSuccessors(terminator)) {
            node->state = CLOSED;
            depth--;
            continue;
        }
        struct block *successor = find_block(graph, LLVMGetSuccessor(terminator, node->next_successor++));
        if (successor->state == UNSEEN)
            graph->stack[depth++] = successor;
        else if (successor->state == OPEN)
            found = successor->is_header = true;
    }
    return found;
}

/* Notes that a value is live on entry to `block`, unless that is where it is defined. */
static void push_live(struct graph *graph, size_t *depth, LLVMValueRef value, LLVMBasicBlockRef block) {
    struct block *node = find_block(graph, block);
    if (node->last_live == value || (LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == block))
        return;
    node->last_live = value;
    graph->stack[(*depth)++] = node;
}

static int add_live(struct block *header, LLVMValueRef value) {
    if (header->live.count > MOST_LIVE_VALUES || !LLVMTypeIsSized(LLVMTypeOf(value)))
        header->is_header = false;
    return header->is_header ? jitscope_ir_values_add(&header->live, value) : 0;
}

/* Walks back from each use to the definition, and adds the value to every header on the way. */
static int trace_value(struct graph *graph, LLVMValueRef value) {
    size_t depth = 0;
    JITSCOPE_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAPHINode(user)) {
            push_live(graph, &depth, value, LLVMGetInstructionParent(user));
            continue;
        }
        for (unsigned i = 0; i < LLVMCountIncoming(user); i++)
            if (LLVMGetIncomingValue(user, i) == value)
                push_live(graph, &depth, value, LLVMGetIncomingBlock(user, i));
    }
    while (depth > 0) {
        struct block *node = graph->stack[--depth];
        if (add_live(node, value) < 0)
            return -ENOMEM;
        JITSCOPE_EACH_USE (edge, LLVMBasicBlockAsValue(node->block))
            push_live(graph, &depth, value, LLVMGetInstructionParent(LLVMGetUser(edge)));
    }
    return 0;
}

static int find_live_values(struct graph *graph, LLVMValueRef function) {
    int result = 0;
    for (size_t i = 0; i < graph->count && result == 0; i++)
        result = add_live(&graph->blocks[i], function);
    for (unsigned i = 0; i < LLVMCountParams(function) && result == 0; i++)
        result = trace_value(graph, LLVMGetParam(function, i));
    JITSCOPE_EACH_INSTRUCTION (instruction, function) {
        struct block *node = find_block(graph, LLVMGetInstructionParent(instruction));
        if (LLVMIsALandingPadInst(instruction))
            node->is_header = false; /* only an exception can enter it */
        if (result == 0 && LLVMIsAPHINode(instruction))
            result = add_live(node, instruction);
        if (result == 0)
            result = trace_value(graph, instruction);
    }
    return result;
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

static int add_markers(const struct graph *graph, LLVMValueRef function, struct jitscope_program *program) {
    if (JITSCOPE_ARRAY_RESERVE(&program->loops, program->loops.count + graph->reached) < 0)
        return -ENOMEM;
    LLVMContextRef context = jitscope_ir_context(function);
    LLVMValueRef marker = declare_marker(LLVMGetGlobalParent(function));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    for (size_t i = 0; i < graph->reached; i++) {
        struct block *node = graph->order[i];
        if (!node->is_header)
            continue;
        node->live.items[0] = jitscope_ir_word(context, program->loops.count);
        program->loops.items[program->loops.count++] = (struct jitscope_program_loop){0};
        LLVMPositionBuilderBefore(builder, jitscope_ir_block_start(node->block));
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(marker), marker, node->live.items, node->live.count,
                       "");
    }
    LLVMDisposeBuilder(builder);
    return 0;
}

static bool must_be_tail_call(LLVMValueRef call) {
#if LLVM_VERSION_MAJOR < 18
    return LLVMIsTailCall(call) &&
           LLVMIsAReturnInst(LLVMGetNextInstruction(call)); /* all that can be known */
#else
    return LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail;
#endif
}

/* Whether the rest of a call could run in a second frame, on top of the first. */
static bool can_change_frames(LLVMValueRef function) {
    static const char *const stack_movers[] = {"llvm.stackrestore", "llvm.eh.sjlj."};
    unsigned returns_twice = jitscope_ir_attribute_kind("returns_twice");
    JITSCOPE_EACH_INSTRUCTION (instruction, function) {
        if (LLVMIsACallBrInst(instruction) ||
            (LLVMIsACallInst(instruction) && must_be_tail_call(instruction)))
            return false;
        LLVMValueRef callee = jitscope_ir_is_call(instruction) ? LLVMGetCalledValue(instruction) : NULL;
        if (callee && (LLVMGetCallSiteEnumAttribute(instruction, LLVMAttributeFunctionIndex, returns_twice) ||
                       (LLVMIsAFunction(callee) && jitscope_ir_has_attribute(callee, "returns_twice"))))
            return false;
    }
    return !jitscope_ir_calls_any(function, stack_movers, JITSCOPE_COUNT_OF(stack_movers));
}

int jitscope_loops_mark(LLVMValueRef function, struct jitscope_program *program) {
    struct graph graph = {0};
    int result = build_graph(&graph, function);
    if (result == 0 && find_headers(&graph) && can_change_frames(function)) {
        result = find_live_values(&graph, function);
        if (result == 0)
            result = add_markers(&graph, function, program);
    }
    free_graph(&graph);
    return result;
}

LLVMTypeRef jitscope_loop_state_type(LLVMValueRef marker) {
    LLVMTypeRef fields[MOST_LIVE_VALUES];
    unsigned count = jitscope_loop_value_count(marker);
    for (unsigned i = 0; i < count; i++)
        fields[i] = LLVMTypeOf(jitscope_loop_value(marker, i));
    return LLVMStructTypeInContext(jitscope_ir_context(marker), fields, count, false);
}

LLVMTypeRef jitscope_loop_resume_type(LLVMValueRef marker) {
    LLVMTypeRef state = LLVMPointerType(jitscope_loop_state_type(marker), 0);
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(jitscope_ir_function_of(marker)));
    return LLVMFunctionType(result, &state, 1, false);
}
