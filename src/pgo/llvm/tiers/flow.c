#include "pgo/llvm/tiers/flow.h"

#include <errno.h>

static void search(struct jitscope_flow_graph *flow) {
    size_t depth = 0, closed = 0;
    flow->stack[depth++] = flow->blocks;
    while (depth > 0) {
        struct jitscope_flow_block *node = flow->stack[depth - 1];
        if (!node->opened) {
            flow->by_opening[flow->reached++] = node;
            node->opened = flow->reached;
        }
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(node->block);
        if (node->next_successor == LLVMGetNumSuccessors(terminator)) {
            flow->by_closing[closed++] = node;
            node->closed = closed;
            depth--;
            continue;
        }
        struct jitscope_flow_block *successor =
            jitscope_flow_find(flow, LLVMGetSuccessor(terminator, node->next_successor++));
        if (!successor->opened)
            flow->stack[depth++] = successor;
        else if (!successor->closed)
            successor->is_header = true;
    }
}

int jitscope_flow_build(LLVMValueRef function, struct jitscope_flow_graph *flow) {
    size_t count = LLVMCountBasicBlocks(function);
    *flow = (struct jitscope_flow_graph){.blocks = calloc(count, sizeof *flow->blocks),
                                         .by_opening = calloc(count, sizeof *flow->by_opening),
                                         .by_closing = calloc(count, sizeof *flow->by_closing),
                                         .stack = calloc(count, sizeof *flow->stack)};
    if (!flow->blocks || !flow->by_opening || !flow->by_closing || !flow->stack)
        return -ENOMEM;
    JITSCOPE_EACH_BLOCK (block, function) {
        struct jitscope_flow_block *node = &flow->blocks[flow->count++];
        node->block = block;
        if (jitscope_table_put(&flow->by_block, (uintptr_t)block, (uintptr_t)node) < 0)
            return -ENOMEM;
    }
    search(flow);
    return 0;
}

void jitscope_flow_free(struct jitscope_flow_graph *flow) {
    free(flow->blocks);
    free(flow->by_opening);
    free(flow->by_closing);
    free(flow->stack);
    jitscope_table_free(&flow->by_block);
}

/* A loop is what leads back to its header from below it in the search. */
size_t jitscope_flow_list_loop(const struct jitscope_flow_graph *flow, struct jitscope_flow_block *header) {
    size_t count = 0;
    flow->stack[count++] = header;
    for (size_t i = 0; i < count; i++)
        JITSCOPE_EACH_EDGE_TO (edge, flow->stack[i]->block) {
            struct jitscope_flow_block *from = jitscope_flow_find(flow, jitscope_flow_edge_start(edge));
            if (from->opened > header->opened && from->closed < header->closed && from->visit != header) {
                from->visit = header;
                flow->stack[count++] = from;
            }
        }
    for (size_t i = 0; i < count; i++)
        flow->stack[i]->visit = NULL;
    return count;
}
