/* A block's samples are about its runs times its instructions, but chance and slow instructions blur that.
 * What flows into a block also flows out, so its neighbours say more. This looks for the flow that best
 * explains the samples, by fitting blocks to edges and edges to blocks in turn.
 *
 * The balance is not enforced, since the graph lacks some edges: those of jump tables, exceptions and
 * longjmp. The constants gave the best agreement with exact counts of Lua and SQLite. */
#include "profiler/report/feedback/estimate.h"

#include <math.h>

#include "base/must.h"

enum { ROUNDS = 300 };

/* The flow at each end of a block weighs as much as this many of its own instructions. That grows from round
 * to round, so that a branch with no samples first dies out, and comes back only if the flow needs it. */
#define FIRST_TRUST 1.0
#define LAST_TRUST 400.0

/* How much slower than the rest of its block one instruction is believed to be. A division or a miss of the
 * cache is far slower, and runs no more often for that. */
#define SLOWEST 10.0

/* What a call's callees tell of it weighs as much as this many instructions. The time of a mispredicted call
 * falls to them, and may leave the caller with hardly a sample. */
#define CALLEE_TRUST 8.0

/* Less is given as zero. */
#define FEWEST_RUNS 0.002

/* Flows change by factors, so none may reach zero. */
#define TRICKLE 1e-9

struct block {
    double samples, instructions;
    double runs, in, out;
};

static double samples_of(struct jitscope_machine_block block, const double *samples) {
    double sum = 0, most = 0;
    for (uint32_t i = block.first; i < block.first + block.count; i++) {
        sum += samples[i];
        most = JITSCOPE_MAX(most, samples[i]);
    }
    double rest = JITSCOPE_MAX(sum - most, 0);
    return block.count < 2 ? sum : rest + JITSCOPE_MIN(most, SLOWEST * (rest + 1) / (block.count - 1));
}

static void fit_blocks(const struct jitscope_block_graph *graph, const double *flows, double trust,
                       struct block *blocks) {
    for (size_t i = 0; i < graph->blocks.count; i++)
        blocks[i].in = blocks[i].out = 0;
    for (size_t i = 0; i < graph->edges.count; i++) {
        struct jitscope_block_edge edge = graph->edges.items[i];
        if (edge.from != JITSCOPE_BLOCK_OUTSIDE)
            blocks[edge.from].out += flows[i];
        if (edge.to != JITSCOPE_BLOCK_OUTSIDE)
            blocks[edge.to].in += flows[i];
    }
    for (size_t i = 0; i < graph->blocks.count; i++)
        blocks[i].runs = (blocks[i].samples + trust * (blocks[i].in + blocks[i].out)) /
                         (blocks[i].instructions + 2 * trust);
}

static void fit_edges(const struct jitscope_block_graph *graph, const struct block *blocks, double *flows) {
    for (size_t i = 0; i < graph->edges.count; i++) {
        struct jitscope_block_edge edge = graph->edges.items[i];
        double from =
            edge.from == JITSCOPE_BLOCK_OUTSIDE ? 1 : blocks[edge.from].runs / blocks[edge.from].out;
        double to = edge.to == JITSCOPE_BLOCK_OUTSIDE ? 1 : blocks[edge.to].runs / blocks[edge.to].in;
        flows[i] = JITSCOPE_MAX(flows[i] * sqrt(from * to), TRICKLE);
    }
}

double jitscope_estimate_runs(const struct jitscope_block_graph *graph, const double *calls,
                              double *samples) {
    struct block *blocks = jitscope_must_allocate(graph->blocks.count, sizeof *blocks);
    double *flows = jitscope_must_allocate(graph->edges.count, sizeof *flows);
    double sum = TRICKLE;
    for (size_t i = 0; i < graph->blocks.count; i++) {
        struct jitscope_machine_block block = graph->blocks.items[i];
        double told = block.count ? calls[block.first + block.count - 1] : 0;
        blocks[i].instructions = block.count + (told > 0 ? CALLEE_TRUST : 0);
        blocks[i].samples = samples_of(block, samples) + CALLEE_TRUST * told;
        sum += blocks[i].samples;
    }
    for (size_t i = 0; i < graph->edges.count; i++)
        flows[i] = sum / (double)graph->instructions.count;
    for (int round = 0; round <= ROUNDS; round++) {
        fit_blocks(graph, flows, FIRST_TRUST * pow(LAST_TRUST / FIRST_TRUST, (double)round / ROUNDS), blocks);
        fit_edges(graph, blocks, flows);
    }
    for (size_t i = 0; i < graph->instructions.count; i++) {
        double runs = blocks[graph->instructions.items[i].block].runs;
        samples[i] = runs < FEWEST_RUNS ? 0 : runs;
    }
    double entries = JITSCOPE_MIN(flows[0], samples[0]);
    free(flows);
    free(blocks);
    return entries;
}
