#include "profiler/store/samples.h"

#include "base/must.h"

struct previous_stack {
    JITSCOPE_ARRAY(struct jitscope_raw_frame) frames; /* outermost first */
};

void jitscope_sample_encoder_reset(struct jitscope_sample_encoder *encoder) {
    for (size_t i = 0; i < encoder->previous_stacks.capacity; i++) {
        struct previous_stack *stack = (void *)(uintptr_t)encoder->previous_stacks.entries[i].value;
        if (stack)
            free(stack->frames.items);
        free(stack);
    }
    jitscope_table_free(&encoder->previous_stacks);
    encoder->previous_time = 0;
}

static struct previous_stack *previous_stack_of(struct jitscope_sample_encoder *encoder,
                                                const struct jitscope_raw_sample *sample) {
    uint64_t key = jitscope_table_pair((uint32_t)sample->pid, (uint32_t)sample->tid);
    struct previous_stack *stack = jitscope_table_get_pointer(&encoder->previous_stacks, key);
    if (!stack) {
        stack = jitscope_must_allocate(1, sizeof *stack);
        jitscope_must_succeed(jitscope_table_put(&encoder->previous_stacks, key, (uintptr_t)stack));
    }
    return stack;
}

void jitscope_sample_encode(struct jitscope_buffer *body, struct jitscope_sample_encoder *encoder,
                            const struct jitscope_raw_sample *sample) {
    struct previous_stack *stack = previous_stack_of(encoder, sample);
    size_t shared = 0, count = sample->frame_count;
    while (shared < count && shared < stack->frames.count &&
           memcmp(&stack->frames.items[shared], &sample->frames[count - 1 - shared],
                  sizeof *sample->frames) == 0)
        shared++;

    jitscope_buffer_sleb(body, (int64_t)(sample->time - encoder->previous_time));
    jitscope_buffer_uleb(body, (uint32_t)sample->pid);
    jitscope_buffer_uleb(body, (uint32_t)sample->tid);
    jitscope_buffer_uleb(body, sample->weight);
    jitscope_buffer_uleb(body, sample->cut_short ? JITSCOPE_SAMPLE_CUT_SHORT : 0);
    jitscope_buffer_uleb(body, shared);
    jitscope_buffer_uleb(body, count - shared);
    stack->frames.count = shared;
    for (size_t i = count - shared; i-- > 0;) {
        jitscope_buffer_uleb(body, sample->frames[i].code);
        jitscope_buffer_uleb(body, sample->frames[i].position);
        JITSCOPE_MUST_APPEND(&stack->frames, sample->frames[i]);
    }
    encoder->previous_time = sample->time;
}

struct jitscope_sample_head jitscope_sample_read_head(struct jitscope_reader *body, uint64_t previous_time) {
    struct jitscope_sample_head head;
    head.time = previous_time + (uint64_t)jitscope_reader_sleb(body);
    head.pid = jitscope_record_u32(body);
    head.tid = jitscope_record_u32(body);
    head.weight = jitscope_record_u32(body);
    head.cut_short = jitscope_reader_uleb(body) & JITSCOPE_SAMPLE_CUT_SHORT;
    head.shared_count = jitscope_record_u32(body);
    head.new_count = jitscope_record_u32(body);
    uint64_t depth = (uint64_t)head.shared_count + head.new_count;
    body->failed |=
        depth == 0 || depth > JITSCOPE_MAX_STACK_DEPTH || head.weight == 0 || head.time >= INT64_MAX;
    return head;
}
