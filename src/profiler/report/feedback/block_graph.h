/* A compilation's machine code as basic blocks, and the ways between them. */
#ifndef JITSCOPE_PROFILER_REPORT_FEEDBACK_BLOCK_GRAPH_H
#define JITSCOPE_PROFILER_REPORT_FEEDBACK_BLOCK_GRAPH_H

#include "base/array.h"
#include "profiler/arch/arch.h"

struct jitscope_block_instruction {
    uint32_t offset; /* counted as sites are */
    uint8_t size;
    enum jitscope_flow flow : 8;
    uint32_t block;
    uint64_t target; /* the address that it calls or jumps to, or 0 if it does not hold one */
};

struct jitscope_machine_block {
    uint32_t first, count; /* instructions */
};

/* The other end of an edge that enters or leaves the function. */
#define JITSCOPE_BLOCK_OUTSIDE UINT32_MAX

struct jitscope_block_edge {
    uint32_t from, to;
};

/* A call ends its block, since it may not return. Every block has an edge in and an edge out, and the first
 * edge is the function's entry.
 *
 * A recording has no jump tables. So all computed jumps lead to one last block, which has no instructions,
 * and that leads to each block which nothing else does. */
struct jitscope_block_graph {
    JITSCOPE_ARRAY(struct jitscope_block_instruction) instructions; /* without padding */
    JITSCOPE_ARRAY(struct jitscope_machine_block) blocks;
    JITSCOPE_ARRAY(struct jitscope_block_edge) edges;
};

/* `layout` is that of code_layout.h, with the caller's flags set. The graph is empty if nothing decodes. */
struct jitscope_block_graph jitscope_block_graph_make(const struct jitscope_arch *arch,
                                                      const struct jitscope_code *code, uint8_t *layout);
void jitscope_block_graph_free(struct jitscope_block_graph *graph);

/* The index of the instruction that holds an offset or, for padding, of the next; their count past the last.
 */
uint32_t jitscope_block_graph_find(const struct jitscope_block_graph *graph, uint32_t offset);

#endif
