/* Turns a chunk of samples into a block that views can go through quickly, in two steps. */
#ifndef JITSCOPE_PROFILER_STORE_STACKS_H
#define JITSCOPE_PROFILER_STORE_STACKS_H

#include "profiler/store/notes.h"
#include "profiler/store/positions.h"
#include "profiler/store/samples.h"

struct jitscope_sample_block {
    struct jitscope_buffer heads; /* as in the chunk, with a thread's index for its tid */
    /* The new frames of each sample in turn: first the numbers of positions, and once named, sites. */
    JITSCOPE_ARRAY(uint32_t) frames;
};

static inline void jitscope_sample_block_free(struct jitscope_sample_block *block) {
    jitscope_buffer_free(&block->heads);
    free(block->frames.items);
    *block = (struct jitscope_sample_block){0};
}

/* Set the namer's catalog, and zero the rest. */
struct jitscope_stack_namer {
    struct jitscope_namer namer;
    struct jitscope_positions positions;
    struct jitscope_table threads;                    /* indexes plus one, by pid and tid */
    JITSCOPE_ARRAY(struct jitscope_stack_path) paths; /* by thread */
    JITSCOPE_ARRAY(uint32_t) active;                  /* the threads that the block has had so far */
};

void jitscope_stack_namer_free(struct jitscope_stack_namer *stacks);

/* Replaces `block`. Fails at a bad record, with the block holding those before it. */
bool jitscope_stack_namer_number(struct jitscope_stack_namer *stacks, struct jitscope_reader records,
                                 struct jitscope_sample_block *block);

/* Replaces `named`. `doubts` is given the first time that a block is named, which adds its samples to the
 * recording's totals; and is otherwise NULL. */
void jitscope_stack_namer_name(struct jitscope_stack_namer *stacks,
                               const struct jitscope_sample_block *numbered, struct jitscope_doubts *doubts,
                               struct jitscope_sample_block *named);

#endif
