/* Two things make this fast. Real stacks are deep and mostly share their callers with the sample before, so
 * those callers are only owed the weight, and get it all at once when they leave the stack. And in a large
 * program nearly every other frame misses the processor's cache twice, so frames are looked up in batches. */
#include "profiler/report/sums.h"

#include "base/must.h"

enum { FRAMES_AT_ONCE = 512 };

/* In place of a row, for a site. No frame that is not listed is called inlined. */
enum { SEVERAL_FRAMES = JITSCOPE_ROW_IS_INLINED };

struct waiting_sample {
    uint64_t weight;
    uint32_t shared_count; /* of its sites */
    uint32_t depth;
};

/* A row's outermost frame on the stack. */
struct level {
    uint64_t owed; /* to its total, and to those of all levels further out */
    uint32_t row;
};

struct adder {
    const struct jitscope_recording *recording;
    const uint32_t *frame_rows;
    uint32_t *site_rows;
    struct jitscope_row_sums *sums;

    /* The latest sample that was taken. */
    uint32_t taken_sites[JITSCOPE_MAX_STACK_DEPTH];
    uint32_t taken_depth;

    /* Those that are not added yet, with the sites that they do not share. */
    struct waiting_sample samples[FRAMES_AT_ONCE];
    size_t sample_count;
    uint32_t sites[FRAMES_AT_ONCE + JITSCOPE_MAX_STACK_DEPTH];
    uint32_t rows[FRAMES_AT_ONCE + JITSCOPE_MAX_STACK_DEPTH];
    size_t site_count;

    /* The latest sample that was added. */
    struct level *levels;
    uint32_t heights[JITSCOPE_MAX_STACK_DEPTH]; /* for each site, the number of levels further out */
    uint32_t owed_height;                       /* no level from here on is owed anything */
};

static void add_to_total(struct jitscope_row_sums *sums, uint32_t row, uint64_t weight) {
    sums[row >> JITSCOPE_ROW_SHIFT].total += weight;
    sums[row >> JITSCOPE_ROW_SHIFT].inlined += row & JITSCOPE_ROW_IS_INLINED ? weight : 0;
}

/* Pays the levels from `height` on. Those that stay are owed `weight` more. */
static void leave_levels(struct adder *adder, uint32_t height, uint64_t weight) {
    uint64_t owed = 0;
    for (uint32_t i = adder->owed_height; i-- > height;) {
        owed += adder->levels[i].owed;
        adder->levels[i].owed = 0;
        add_to_total(adder->sums, adder->levels[i].row, owed);
    }
    adder->owed_height = height;
    if (height > 0)
        adder->levels[height - 1].owed += owed + weight;
}

/* Returns the new height. */
static inline uint32_t enter_frame(struct adder *adder, uint32_t height, uint32_t row, uint64_t weight) {
    struct jitscope_row_sums *sums = &adder->sums[row >> JITSCOPE_ROW_SHIFT];
    if (!(row & JITSCOPE_ROW_IS_LISTED) ||
        (sums->level < height && (adder->levels[sums->level].row ^ row) >> JITSCOPE_ROW_SHIFT == 0))
        return height;
    sums->level = height;
    adder->levels[height].row = row;
    add_to_total(adder->sums, row, weight);
    return height + 1;
}

/* `next` is the place of its first site among those that wait. */
static void add_sample(struct adder *adder, struct waiting_sample sample, size_t next) {
    uint32_t height = adder->heights[sample.shared_count], row = 0;
    leave_levels(adder, height, sample.weight);
    for (uint32_t i = sample.shared_count; i < sample.depth; i++, next++) {
        adder->heights[i] = height;
        height = enter_frame(adder, height, row = adder->rows[next], sample.weight);
        if (row != SEVERAL_FRAMES)
            continue;
        const struct jitscope_site *site = &adder->recording->sites.items[adder->sites[next]];
        for (uint32_t frame = site->first_frame; frame < site->first_frame + site->frame_count; frame++)
            height = enter_frame(adder, height, row = adder->frame_rows[frame], sample.weight);
    }
    if (row & JITSCOPE_ROW_IS_LISTED)
        adder->sums[row >> JITSCOPE_ROW_SHIFT].self += sample.weight;
}

static void add_waiting(struct adder *adder) {
    for (size_t i = 0; i < adder->site_count; i++)
        __builtin_prefetch(
            &adder->sums[(adder->rows[i] = adder->site_rows[adder->sites[i]]) >> JITSCOPE_ROW_SHIFT]);
    for (size_t i = 0, next = 0; i < adder->sample_count; i++) {
        add_sample(adder, adder->samples[i], next);
        next += adder->samples[i].depth - adder->samples[i].shared_count;
    }
    adder->sample_count = adder->site_count = 0;
}

/* Neither sample's innermost site counts as shared. */
static void take_sample(struct adder *adder, const struct jitscope_sample *sample) {
    uint32_t shared = 0, least_depth = JITSCOPE_MIN(sample->depth, adder->taken_depth);
    while (shared + 1 < least_depth && sample->sites[shared] == adder->taken_sites[shared])
        shared++;
    uint32_t *waiting = adder->sites + adder->site_count;
    for (uint32_t i = shared; i < sample->depth; i++)
        __builtin_prefetch(&adder->site_rows[ *waiting++ = adder->taken_sites[i] = sample->sites[i]]);
    adder->taken_depth = sample->depth;
    adder->site_count += sample->depth - shared;
    adder->samples[adder->sample_count++] =
        (struct waiting_sample){jitscope_sample_weight(sample), shared, sample->depth};
}

struct jitscope_row_sums *jitscope_row_sums_make(const struct jitscope_selection *selection,
                                                 const uint32_t *frame_rows, size_t row_count) {
    const struct jitscope_recording *recording = selection->recording;
    size_t size = (row_count + 1) * sizeof(struct jitscope_row_sums);
    struct jitscope_row_sums *sums = memset(jitscope_must_have(aligned_alloc(sizeof *sums, size)), 0, size);
    struct adder *adder = jitscope_must_allocate(1, sizeof *adder);
    adder->recording = recording;
    adder->frame_rows = frame_rows;
    adder->sums = sums;
    adder->levels = jitscope_must_allocate(row_count, sizeof *adder->levels);
    adder->site_rows = jitscope_must_allocate(recording->sites.count, sizeof *adder->site_rows);
    for (size_t i = 0; i < recording->sites.count; i++) {
        const struct jitscope_site *site = &recording->sites.items[i];
        adder->site_rows[i] = site->frame_count > 1 ? SEVERAL_FRAMES : frame_rows[site->first_frame];
    }

    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));) {
        take_sample(adder, sample);
        if (adder->site_count >= FRAMES_AT_ONCE)
            add_waiting(adder);
    }
    add_waiting(adder);
    leave_levels(adder, 0, 0);
    free(adder->site_rows);
    free(adder->levels);
    free(adder);
    return sums;
}
