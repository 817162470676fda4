#include "profiler/report/feedback/block_graph.h"

#include "base/must.h"
#include "format/profiler/code.h"
#include "profiler/report/code_layout.h"

static void add_instructions(struct jitscope_block_graph *graph, const struct jitscope_arch *arch,
                             const struct jitscope_code *code, const uint8_t *layout) {
    uint64_t size = jitscope_code_total_size(code);
    bool starts_block = true;
    for (uint32_t offset = 0; offset < size; offset++) {
        if (!(layout[offset] & JITSCOPE_LAYOUT_STARTS))
            continue;
        struct jitscope_decoded decoded;
        struct jitscope_range rest = jitscope_code_layout_rest(code, offset);
        starts_block |= layout[offset] & JITSCOPE_LAYOUT_BRANCHED_TO;
        if (!arch->decode(&rest, &decoded) || decoded.is_padding)
            continue;
        if (starts_block)
            JITSCOPE_MUST_APPEND(&graph->blocks,
                                 (struct jitscope_machine_block){(uint32_t)graph->instructions.count, 0});
        graph->blocks.items[graph->blocks.count - 1].count++;
        JITSCOPE_MUST_APPEND(&graph->instructions,
                             (struct jitscope_block_instruction){
                                 offset, (uint8_t)decoded.size, decoded.flow,
                                 (uint32_t)graph->blocks.count - 1,
                                 decoded.reference == JITSCOPE_REFERENCE_TARGET ? decoded.address : 0});
        starts_block = decoded.flow != JITSCOPE_FLOW_ONWARD;
    }
}

uint32_t jitscope_block_graph_find(const struct jitscope_block_graph *graph, uint32_t offset) {
    size_t low = 0, high = graph->instructions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct jitscope_block_instruction *instruction = &graph->instructions.items[middle];
        if ((uint64_t)instruction->offset + instruction->size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

/* A jump to the function's own start is a loop, since a compiler turns a tail call of itself into one. */
static uint32_t block_at(const struct jitscope_block_graph *graph, const struct jitscope_code *code,
                         uint64_t address) {
    uint32_t offset;
    if (!jitscope_code_offset_of(code, address, &offset))
        return JITSCOPE_BLOCK_OUTSIDE;
    uint32_t index = jitscope_block_graph_find(graph, offset);
    return index < graph->instructions.count ? graph->instructions.items[index].block
                                             : JITSCOPE_BLOCK_OUTSIDE;
}

static void add_edge(struct jitscope_block_graph *graph, uint32_t from, uint32_t to) {
    JITSCOPE_MUST_APPEND(&graph->edges, (struct jitscope_block_edge){from, to});
}

static const struct jitscope_block_instruction *last_of(const struct jitscope_block_graph *graph,
                                                        uint32_t block) {
    return &graph->instructions
                .items[graph->blocks.items[block].first + graph->blocks.items[block].count - 1];
}

/* Returns whether there is a computed jump. */
static bool add_known_edges(struct jitscope_block_graph *graph, const struct jitscope_code *code) {
    uint32_t count = (uint32_t)graph->blocks.count;
    bool has_computed_jump = false;
    add_edge(graph, JITSCOPE_BLOCK_OUTSIDE, 0);
    for (uint32_t block = 0; block < count; block++) {
        const struct jitscope_block_instruction *last = last_of(graph, block);
        bool is_computed = last->flow == JITSCOPE_FLOW_JUMP && !last->target;
        has_computed_jump |= is_computed;
        if (last->flow == JITSCOPE_FLOW_JUMP || last->flow == JITSCOPE_FLOW_BRANCH)
            add_edge(graph, block, is_computed ? count : block_at(graph, code, last->target));
        if (last->flow != JITSCOPE_FLOW_JUMP)
            add_edge(graph, block,
                     last->flow == JITSCOPE_FLOW_END || block + 1 == count ? JITSCOPE_BLOCK_OUTSIDE
                                                                           : block + 1);
    }
    return has_computed_jump;
}

/* To the cases of switches, and to exception handlers. */
static void add_guessed_edges(struct jitscope_block_graph *graph, bool has_computed_jump) {
    uint32_t count = (uint32_t)graph->blocks.count;
    bool *entered = jitscope_must_allocate(count, sizeof *entered);
    for (size_t i = 0; i < graph->edges.count; i++)
        if (graph->edges.items[i].to < count)
            entered[graph->edges.items[i].to] = true;
    bool has_case = false;
    for (uint32_t block = 0; block < count; block++) {
        has_case |= !entered[block];
        if (!entered[block])
            add_edge(graph, has_computed_jump ? count : JITSCOPE_BLOCK_OUTSIDE, block);
    }
    free(entered);
    if (has_computed_jump)
        JITSCOPE_MUST_APPEND(&graph->blocks,
                             (struct jitscope_machine_block){(uint32_t)graph->instructions.count, 0});
    if (has_computed_jump && !has_case)
        add_edge(graph, count, JITSCOPE_BLOCK_OUTSIDE);
}

struct jitscope_block_graph jitscope_block_graph_make(const struct jitscope_arch *arch,
                                                      const struct jitscope_code *code, uint8_t *layout) {
    struct jitscope_block_graph graph = {0};
    jitscope_code_layout_find(arch, code, layout);
    add_instructions(&graph, arch, code, layout);
    if (graph.blocks.count)
        add_guessed_edges(&graph, add_known_edges(&graph, code));
    return graph;
}

void jitscope_block_graph_free(struct jitscope_block_graph *graph) {
    free(graph->instructions.items);
    free(graph->blocks.items);
    free(graph->edges.items);
}
