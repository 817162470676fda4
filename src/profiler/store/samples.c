#include "profiler/store/samples.h"

#include "base/must.h"

struct previous_stack {
    JITSCOPE_ARRAY(struct jitscope_raw_frame) frames; /* outermost first */
};

void jitscope_sample_put_head(struct jitscope_buffer *body, const struct jitscope_sample_head *head,
                              const struct jitscope_sample_head *previous) {
    jitscope_buffer_sleb(body, (int64_t)(head->time - previous->time));
    jitscope_buffer_uleb(body, head->pid);
    jitscope_buffer_uleb(body, head->tid);
    jitscope_buffer_sleb(
        body, (int64_t)(jitscope_measure_weight(head->measure) - jitscope_measure_weight(previous->measure)));
    jitscope_buffer_uleb(body, (head->cut_short ? JITSCOPE_SAMPLE_CUT_SHORT : 0) |
                                   (head->measure.events ? JITSCOPE_SAMPLE_COUNTS_EVENTS : 0) |
                                   head->measure.state << JITSCOPE_SAMPLE_STATE_SHIFT);
    jitscope_buffer_uleb(body, head->shared_count);
    jitscope_buffer_uleb(body, head->new_count);
}

void jitscope_sample_encoder_reset(struct jitscope_sample_encoder *encoder) {
    for (size_t i = 0; i < encoder->previous_stacks.capacity; i++) {
        struct previous_stack *stack = (void *)(uintptr_t)encoder->previous_stacks.entries[i].value;
        if (stack)
            free(stack->frames.items);
        free(stack);
    }
    jitscope_table_free(&encoder->previous_stacks);
    encoder->previous = (struct jitscope_sample_head){0};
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

    struct jitscope_sample_head head = {.time = sample->time,
                                        .pid = (uint32_t)sample->pid,
                                        .tid = (uint32_t)sample->tid,
                                        .measure = sample->measure,
                                        .cut_short = sample->cut_short,
                                        .shared_count = (uint32_t)shared,
                                        .new_count = (uint32_t)(count - shared)};
    head.measure.duration = JITSCOPE_MIN(head.measure.duration, JITSCOPE_MAX_WEIGHT);
    head.measure.events = JITSCOPE_MIN(head.measure.events, JITSCOPE_MAX_WEIGHT);
    jitscope_sample_put_head(body, &head, &encoder->previous);
    stack->frames.count = shared;
    for (size_t i = count - shared; i-- > 0;) {
        jitscope_buffer_uleb(body, sample->frames[i].code);
        jitscope_buffer_uleb(body, sample->frames[i].position);
        JITSCOPE_MUST_APPEND(&stack->frames, sample->frames[i]);
    }
    encoder->previous = head;
}
