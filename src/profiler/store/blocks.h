/* The samples of one chunk, in a form that views can go through quickly. */
#ifndef JITSCOPE_PROFILER_STORE_BLOCKS_H
#define JITSCOPE_PROFILER_STORE_BLOCKS_H

#include "base/must.h"
#include "profiler/store/samples.h"

enum { JITSCOPE_MAX_THREADS = UINT32_MAX >> JITSCOPE_SAMPLE_FLAG_BITS };

/* A head takes one of these, and a second if its time and its weight do not fit. */
union jitscope_packed_head {
    struct {
        int32_t time_step; /* from the previous head's */
        uint32_t weight;   /* 0 if a second one follows */
        uint32_t thread_and_flags;
        uint16_t shared_count;
        uint16_t new_count;
    };
    struct {
        uint64_t time;
        uint64_t weight;
    } wide;
};

/* Zero it to start. */
struct jitscope_sample_block {
    JITSCOPE_ARRAY(union jitscope_packed_head) heads;
    /* The new frames of each sample in turn: first the numbers of positions, and once named, sites. A
       sample's innermost frame is always among them. */
    JITSCOPE_ARRAY(uint32_t) frames;
    uint64_t earliest, latest, last; /* of the samples' times */
};

void jitscope_sample_block_free(struct jitscope_sample_block *block);

/* Keeps its memory. */
void jitscope_sample_block_clear(struct jitscope_sample_block *block);

/* Leaves no room to spare, and keeps the memory that `copy` has if that is just enough. */
void jitscope_sample_block_copy(struct jitscope_sample_block *copy,
                                const struct jitscope_sample_block *block);

static inline size_t jitscope_sample_block_size(const struct jitscope_sample_block *block) {
    return block->heads.count * sizeof *block->heads.items +
           block->frames.count * sizeof *block->frames.items;
}

/* In a block, a head's `thread` is an index in the recording's table. */
static inline void jitscope_sample_block_add_head(struct jitscope_sample_block *block,
                                                  const struct jitscope_sample_head *head) {
    int64_t step = (int64_t)(head->time - block->last);
    bool fits = step == (int32_t)step && head->weight <= UINT32_MAX;
    block->earliest = block->heads.count ? JITSCOPE_MIN(block->earliest, head->time) : head->time;
    block->latest = JITSCOPE_MAX(block->latest, head->time);
    block->last = head->time;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&block->heads, block->heads.count + 2));
    union jitscope_packed_head *packed = &block->heads.items[block->heads.count];
    block->heads.count += 1 + !fits;
    packed->time_step = (int32_t)step;
    packed->weight = fits ? (uint32_t)head->weight : 0;
    packed->thread_and_flags = head->thread << JITSCOPE_SAMPLE_FLAG_BITS | head->flags;
    packed->shared_count = (uint16_t)head->shared_count;
    packed->new_count = (uint16_t)head->new_count;
    if (!fits)
        packed[1] = (union jitscope_packed_head){.wide = {head->time, head->weight}};
}

/* Replaces the previous head, which starts zeroed. Returns the place of the next. */
static inline const union jitscope_packed_head *
jitscope_packed_head_read(const union jitscope_packed_head *packed, struct jitscope_sample_head *head) {
    head->time += (uint64_t)packed->time_step;
    head->weight = packed->weight;
    head->thread = packed->thread_and_flags >> JITSCOPE_SAMPLE_FLAG_BITS;
    head->shared_count = packed->shared_count;
    head->new_count = packed->new_count;
    head->flags = packed->thread_and_flags & JITSCOPE_SAMPLE_KNOWN_FLAGS;
    if (packed->weight)
        return packed + 1;
    head->time = packed[1].wide.time;
    head->weight = packed[1].wide.weight;
    return packed + 2;
}

#endif
