/* What an instrumented function counts, and reading that back.
 *
 * It counts its calls, each loop's trips, and every way out of each branch. LLVM's own instrumentation counts
 * less and works out the rest, which fails for a call that is still running, or that has changed tiers. All
 * copies of a settled function agree on the order of its counters: blocks first, then selects. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_COUNTS_H
#define JITSCOPE_PGO_LLVM_TIERS_COUNTS_H

#include "pgo/llvm/promote.h"
#include "pgo/llvm/tiers/flow.h"
#include "pgo/llvm/tiers/state.h"

enum jitscope_counted {
    JITSCOPE_COUNTED_NOTHING,
    JITSCOPE_COUNTED_SELECT, /* has a counter, for the times that its condition holds */
    JITSCOPE_COUNTED_TARGET, /* these two have a site */
    JITSCOPE_COUNTED_SIZE,
};

bool jitscope_counts_has_counter(LLVMBasicBlockRef block);
enum jitscope_counted jitscope_counts_kind(LLVMValueRef instruction);

/* The sum of a function's counters in a tier. Baseline code counts only calls and trips. */
uint64_t jitscope_counts_heat(const struct jitscope_tier_function *function, enum jitscope_tier_level tier);

/* Scales the counts down so that they add up to about `heat`, and what happens next outweighs them. Whatever
 * has run still shows that it has. */
void jitscope_counts_fade(struct jitscope_tier_function *function, uint64_t heat);

struct jitscope_block_counts {
    struct jitscope_flow_graph flow;
    uint64_t *counts; /* for each of the flow's blocks */
    size_t first_select;
};

/* For a copy of the function. Returns 0 or -ENOMEM; free them either way. */
int jitscope_block_counts_read(LLVMValueRef body, const struct jitscope_tier_function *function,
                               struct jitscope_block_counts *blocks);
void jitscope_block_counts_free(struct jitscope_block_counts *blocks);

static inline uint64_t jitscope_block_count(const struct jitscope_block_counts *blocks,
                                            LLVMBasicBlockRef block) {
    return blocks->counts[jitscope_flow_find(&blocks->flow, block) - blocks->flow.blocks];
}

struct jitscope_site_counts {
    uint64_t total;
    uint64_t faded; /* the part of it from before the counts were last faded */
    size_t count;
    uint64_t values[JITSCOPE_PROMOTE_MOST_TARGETS];
    uint64_t counts[JITSCOPE_PROMOTE_MOST_TARGETS]; /* falling, and never too high */
};

struct jitscope_site_counts jitscope_site_counts_read(const struct jitscope_tier_site *site);

/* How many of a call's commonest targets are worth a test each. */
size_t jitscope_site_counts_worth_promoting(const struct jitscope_site_counts *read);

#endif
