#include "profiler/store/blocks.h"

void jitscope_sample_block_free(struct jitscope_sample_block *block) {
    free(block->heads.items);
    free(block->frames.items);
    *block = (struct jitscope_sample_block){0};
}

void jitscope_sample_block_clear(struct jitscope_sample_block *block) {
    block->heads.count = block->frames.count = 0;
    block->earliest = block->latest = block->last = 0;
}

static void *copy_over(void *old, const void *items, size_t size) {
    return memcpy(jitscope_must_have(realloc(old, size)), items, size);
}

void jitscope_sample_block_copy(struct jitscope_sample_block *copy,
                                const struct jitscope_sample_block *block) {
    struct jitscope_sample_block old = *copy;
    *copy = *block;
    copy->heads.capacity = block->heads.count;
    copy->heads.items =
        copy_over(old.heads.items, block->heads.items, block->heads.count * sizeof *block->heads.items);
    copy->frames.capacity = block->frames.count;
    copy->frames.items =
        copy_over(old.frames.items, block->frames.items, block->frames.count * sizeof *block->frames.items);
}
