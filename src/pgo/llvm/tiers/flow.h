/* A function's control flow, searched depth first. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_FLOW_H
#define JITSCOPE_PGO_LLVM_TIERS_FLOW_H

#include "base/table.h"
#include "pgo/llvm/ir.h"

struct jitscope_flow_block {
    LLVMBasicBlockRef block;
    size_t opened,
        closed; /* when the search met and left it, each counted from 1; 0 if it cannot be reached */
    unsigned next_successor;
    bool is_header;    /* an edge leads back to it */
    const void *visit; /* for walks to mark it with */
};

struct jitscope_flow_graph {
    struct jitscope_flow_block *blocks; /* in the function's order */
    size_t count;
    struct jitscope_table by_block;
    struct jitscope_flow_block **by_opening, **by_closing;
    size_t reached;
    struct jitscope_flow_block **stack; /* with room for every block */
};

/* Returns 0 or -ENOMEM. Free the flow either way. */
int jitscope_flow_build(LLVMValueRef function, struct jitscope_flow_graph *flow);
void jitscope_flow_free(struct jitscope_flow_graph *flow);

static inline struct jitscope_flow_block *jitscope_flow_find(const struct jitscope_flow_graph *flow,
                                                             LLVMBasicBlockRef block) {
    return jitscope_table_get_pointer(&flow->by_block, (uintptr_t)block);
}

#define JITSCOPE_EACH_EDGE_TO(edge, block) JITSCOPE_EACH_USE (edge, LLVMBasicBlockAsValue(block))

static inline LLVMBasicBlockRef jitscope_flow_edge_start(LLVMUseRef edge) {
    return LLVMGetInstructionParent(LLVMGetUser(edge));
}

/* Lists the blocks of a header's loop in `flow->stack`, the header first, and returns how many there are. */
size_t jitscope_flow_list_loop(const struct jitscope_flow_graph *flow, struct jitscope_flow_block *header);

#endif
