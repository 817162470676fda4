/* Reads a chunk of samples into a block whose frames are the numbers of positions. */
#ifndef JITSCOPE_PROFILER_STORE_NUMBERER_H
#define JITSCOPE_PROFILER_STORE_NUMBERER_H

#include "profiler/store/blocks.h"
#include "profiler/store/positions.h"

/* Set the first two, and zero the rest. */
struct jitscope_numberer {
    struct jitscope_catalog *catalog;
    struct jitscope_positions *positions;
    struct jitscope_table threads; /* the recording's indexes plus one, by pid and tid */
};

void jitscope_numberer_free(struct jitscope_numberer *numberer);

/* Replaces `block`, and adds the new threads to the recording. Fails at a bad record, with the block holding
 * those before it. */
bool jitscope_numberer_read(struct jitscope_numberer *numberer, struct jitscope_reader records,
                            struct jitscope_sample_block *block);

#endif
