#include "profiler/store/samples.h"

#include "base/must.h"

struct jitscope_spelled_frame {
    struct jitscope_raw_frame frame;
    uint32_t caller; /* the index of the frame before it in that record, or JITSCOPE_NONE */
};

struct encoded_thread {
    uint32_t number;                                  /* in the chunk, from 1 */
    JITSCOPE_ARRAY(struct jitscope_raw_frame) frames; /* of its previous sample, outermost first */
};

void jitscope_sample_encoder_reset(struct jitscope_sample_encoder *encoder) {
    for (size_t i = 0; i < encoder->threads.capacity; i++) {
        struct encoded_thread *thread = (void *)(uintptr_t)encoder->threads.entries[i].value;
        if (thread)
            free(thread->frames.items);
        free(thread);
    }
    jitscope_table_free(&encoder->threads);
    free(encoder->frames.items);
    jitscope_hash_index_free(&encoder->frame_numbers);
    *encoder = (struct jitscope_sample_encoder){0};
}

static struct encoded_thread *put_thread(struct jitscope_buffer *body,
                                         struct jitscope_sample_encoder *encoder, uint32_t pid,
                                         uint32_t tid) {
    struct encoded_thread *thread =
        jitscope_table_get_pointer(&encoder->threads, jitscope_table_pair(pid, tid));
    jitscope_buffer_uleb(body, thread ? thread->number : 0);
    if (thread)
        return thread;
    jitscope_buffer_uleb(body, pid);
    jitscope_buffer_uleb(body, tid);
    thread = jitscope_must_allocate(1, sizeof *thread);
    jitscope_must_succeed(
        jitscope_table_put(&encoder->threads, jitscope_table_pair(pid, tid), (uintptr_t)thread));
    thread->number = (uint32_t)encoder->threads.count;
    return thread;
}

static bool are_equal(struct jitscope_raw_frame a, struct jitscope_raw_frame b) {
    return a.code == b.code && a.position == b.position;
}

/* Returns its index, which is the next one if it is new. */
static uint32_t find_or_add(struct jitscope_sample_encoder *encoder, struct jitscope_raw_frame frame,
                            uint32_t caller) {
    struct jitscope_hash_index *numbers = &encoder->frame_numbers;
    uint32_t hash = (uint32_t)jitscope_hash_u64(jitscope_hash_u64(frame.code) ^ frame.position);
    jitscope_must_succeed(jitscope_hash_index_make_room(numbers));
    struct jitscope_hash_slot *slot = jitscope_hash_index_first(numbers, hash);
    while (slot->number && !are_equal(encoder->frames.items[slot->number - 1].frame, frame))
        slot = jitscope_hash_index_next(numbers, slot);
    if (!slot->number) {
        JITSCOPE_MUST_APPEND(&encoder->frames, (struct jitscope_spelled_frame){frame, caller});
        jitscope_hash_index_fill(numbers, slot, hash, (uint32_t)encoder->frames.count);
    }
    return slot->number - 1;
}

static void spell_out(struct jitscope_buffer *body, struct jitscope_sample_encoder *encoder,
                      struct jitscope_raw_frame frame) {
    jitscope_buffer_uleb(body, frame.code << 1);
    if (frame.code) {
        jitscope_buffer_uleb(body, frame.position);
    } else {
        jitscope_buffer_sleb(body, (int64_t)(frame.position - encoder->previous_address));
        encoder->previous_address = frame.position;
    }
}

/* `count` frames that end with that of this index. */
static void put_repeats(struct jitscope_buffer *body, uint32_t index, size_t count) {
    if (count > 0)
        jitscope_buffer_uleb(body, (uint64_t)index << 2 | (count > 1 ? JITSCOPE_TAG_HAS_CALLERS : 0) |
                                       JITSCOPE_TAG_IS_REPEAT);
    if (count > 1)
        jitscope_buffer_uleb(body, count - 1);
}

/* They are given innermost first. */
static void put_frames(struct jitscope_buffer *body, struct jitscope_sample_encoder *encoder,
                       const struct jitscope_raw_frame *frames, size_t count) {
    uint32_t previous = JITSCOPE_NONE;
    size_t repeats = 0;
    for (size_t i = count; i-- > 0;) {
        size_t known_count = encoder->frames.count;
        uint32_t index = find_or_add(encoder, frames[i], previous);
        if (index == known_count || encoder->frames.items[index].caller != previous ||
            repeats > JITSCOPE_MOST_CALLERS_IN_TAG) {
            put_repeats(body, previous, repeats);
            repeats = 0;
        }
        if (index == known_count)
            spell_out(body, encoder, frames[i]);
        else
            repeats++;
        previous = index;
    }
    put_repeats(body, previous, repeats);
}

void jitscope_sample_encode(struct jitscope_buffer *body, struct jitscope_sample_encoder *encoder,
                            const struct jitscope_raw_sample *sample) {
    uint64_t weight = JITSCOPE_MIN(jitscope_measure_weight(sample->measure), JITSCOPE_MAX_WEIGHT);
    jitscope_buffer_sleb(body, (int64_t)(sample->time - encoder->previous_time));
    struct encoded_thread *thread = put_thread(body, encoder, (uint32_t)sample->pid, (uint32_t)sample->tid);
    jitscope_buffer_sleb(body, (int64_t)(weight - encoder->previous_weight));
    jitscope_buffer_uleb(body, (sample->cut_short ? JITSCOPE_SAMPLE_CUT_SHORT : 0) |
                                   (sample->measure.events ? JITSCOPE_SAMPLE_COUNTS_EVENTS : 0) |
                                   sample->measure.state << JITSCOPE_SAMPLE_STATE_SHIFT);
    encoder->previous_time = sample->time;
    encoder->previous_weight = weight;

    size_t shared = 0, count = sample->frame_count;
    while (shared < count && shared < thread->frames.count &&
           are_equal(thread->frames.items[shared], sample->frames[count - 1 - shared]))
        shared++;
    jitscope_buffer_uleb(body, shared);
    jitscope_buffer_uleb(body, count - shared);
    put_frames(body, encoder, sample->frames, count - shared);
    thread->frames.count = shared;
    for (size_t i = count - shared; i-- > 0;)
        JITSCOPE_MUST_APPEND(&thread->frames, sample->frames[i]);
}
