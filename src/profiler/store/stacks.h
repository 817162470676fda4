/* Names a block of samples: turns the numbers of positions into sites. */
#ifndef JITSCOPE_PROFILER_STORE_STACKS_H
#define JITSCOPE_PROFILER_STORE_STACKS_H

#include "profiler/store/blocks.h"
#include "profiler/store/notes.h"
#include "profiler/store/positions.h"

/* Set the namer's catalog, and zero the rest. */
struct jitscope_stack_namer {
    struct jitscope_namer namer;
    struct jitscope_positions positions;
    JITSCOPE_ARRAY(struct jitscope_stack_path) paths; /* by thread */
    JITSCOPE_ARRAY(uint32_t) active;                  /* the threads that the block has had so far */
};

void jitscope_stack_namer_free(struct jitscope_stack_namer *stacks);

/* Returns the named block: `block` itself if it can be named in place, or else `spare`, which it replaces.
 * `is_steady` is what positions.h says of it. `doubts` is given the first time that a block is named, which
 * adds its samples to the recording's totals; and is otherwise NULL. */
const struct jitscope_sample_block *jitscope_stack_namer_name(struct jitscope_stack_namer *stacks,
                                                              struct jitscope_sample_block *block,
                                                              bool is_steady, struct jitscope_doubts *doubts,
                                                              struct jitscope_sample_block *spare);

#endif
