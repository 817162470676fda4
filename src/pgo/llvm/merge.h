/* Merged counters: one increment that stands for all those that always run together.
 *
 * C++ calls layer upon layer of tiny functions, and each has a counter. Lowered at once, these keep the
 * functions from being inlined, and an inlined `*it` still costs five increments. clang avoids both by
 * inlining before it adds probes, which changes the hashes and loses those functions' counts.
 *
 * Here the inliner runs after probes are added, while they are deferred counts (emit.h) that cost it nothing.
 * Each run of code that is left only at its end then gets one merged counter. Collecting adds that to all the
 * runtime's counters that it stands for, so the profile is the same. */
#ifndef JITSCOPE_PGO_LLVM_MERGE_H
#define JITSCOPE_PGO_LLVM_MERGE_H

#include "pgo/llvm/emit.h"

/* One of the runtime's counters, and a merged counter that counts for it. */
struct jitscope_merged_share {
    uint64_t *counter;
    size_t merged;
};

/* Zero it to start. */
struct jitscope_merged {
    JITSCOPE_ARRAY(struct jitscope_merged_share) shares; /* in the order of `merged` */
    /* Not a variable of the module's: these outlast its code, and on AMD's Zen a hot counter is slower at an
     * address that is relative to the instruction. */
    uint64_t *counters;
    uint64_t *collected; /* each of them as it was last seen */
};

/* Inlines, and replaces every deferred count. */
int jitscope_merge_counters(struct jitscope_emitter *emitter, const struct jitscope_llvm_log *log,
                            struct jitscope_merged *merged);
void jitscope_merged_free(struct jitscope_merged *merged);

/* Passes on what has been counted since the last call. */
void jitscope_merged_collect(struct jitscope_merged *merged);

#endif
