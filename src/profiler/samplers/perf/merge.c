#include "profiler/samplers/perf/merge.h"

#include "base/must.h"

enum {
    LONGEST_USUAL_SIDE_BAND = 1024,
    LONGEST_SAMPLE = JITSCOPE_STACK_COPY_SIZE + 2048,
};

void jitscope_merge_free(struct jitscope_merge *merge) {
    for (size_t i = 0; i < merge->lanes.count; i++) {
        jitscope_escort_destroy(merge->lanes.items[i]->escort);
        jitscope_table_free(&merge->lanes.items[i]->chosen);
        free(merge->lanes.items[i]);
    }
    free(merge->lanes.items);
    free(merge->heap.items);
}

/* The kernel tells of a loss only with the next record that fits, and not of what kind it was. */
static void release(struct jitscope_merge *merge, struct jitscope_merge_lane *lane) {
    uint64_t position = lane->position;
    size_t room = jitscope_perf_ring_room(&lane->cpu->ring);
    merge->has_lost_samples |= room < LONGEST_SAMPLE;
    merge->has_lost_side_band |= room < LONGEST_USUAL_SIDE_BAND;
    if (lane->escort)
        position = JITSCOPE_MIN(position, jitscope_escort_position(lane->escort));
    jitscope_perf_ring_release(&lane->cpu->ring, position);
}

static bool read_record(struct jitscope_merge *merge, struct jitscope_merge_lane *lane) {
    release(merge, lane);
    lane->header = jitscope_perf_ring_at(&lane->cpu->ring, lane->position);
    if (lane->header)
        lane->is_parsed =
            jitscope_perf_record_parse(&merge->events->attributes, lane->header, &lane->record) > 0;
    return lane->header;
}

static void sift_down(struct jitscope_merge *merge, size_t index) {
    struct jitscope_merge_lane **heap = merge->heap.items;
    for (size_t child; (child = 2 * index + 1) < merge->heap.count; index = child) {
        child += child + 1 < merge->heap.count && heap[child + 1]->record.time < heap[child]->record.time;
        if (heap[index]->record.time <= heap[child]->record.time)
            return;
        struct jitscope_merge_lane *older = heap[child];
        heap[child] = heap[index];
        heap[index] = older;
    }
}

void jitscope_merge_begin(struct jitscope_merge *merge) {
    while (merge->lanes.count < merge->events->cpus.count) {
        struct jitscope_merge_lane *lane = jitscope_must_allocate(1, sizeof *lane);
        lane->cpu = merge->events->cpus.items[merge->lanes.count];
        JITSCOPE_MUST_APPEND(&merge->lanes, lane);
    }
    merge->heap.count = 0;
    for (size_t i = 0; i < merge->lanes.count; i++)
        if (read_record(merge, merge->lanes.items[i]))
            JITSCOPE_MUST_APPEND(&merge->heap, merge->lanes.items[i]);
    for (size_t i = merge->heap.count / 2; i-- > 0;)
        sift_down(merge, i);
}

static void drop_oldest(struct jitscope_merge *merge) {
    struct jitscope_merge_lane *lane = merge->heap.items[0];
    lane->position += lane->header->size;
    if (!read_record(merge, lane))
        merge->heap.items[0] = merge->heap.items[--merge->heap.count];
    sift_down(merge, 0);
}

struct jitscope_merge_lane *jitscope_merge_next(struct jitscope_merge *merge, uint64_t *now) {
    if (merge->has_lent)
        drop_oldest(merge);
    merge->has_lent = false;
    struct jitscope_merge_lane *lane = merge->heap.count ? merge->heap.items[0] : NULL;
    /* What came after `now` waits, since its cause may be in a ring that was found empty. */
    if (!lane || lane->record.time > *now)
        return NULL;
    if (lane->escort && lane->header->type == PERF_RECORD_SAMPLE &&
        jitscope_escort_is_awaited(lane->escort, lane->position, lane->record.time)) {
        *now = lane->record.time;
        return NULL;
    }
    merge->has_lent = true;
    return lane;
}
