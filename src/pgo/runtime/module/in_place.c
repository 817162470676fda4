#include "pgo/runtime/module/in_place.h"

#include <stdlib.h>

#include "base/array.h"
#include "format/pgo/profrecord.h"
#include "pgo/runtime/kernel.h"

/* Finds where the file counts each of the run's values, which are sorted by site. */
struct search {
    const struct jitscope_site_values *run;
    struct jitscope_raw_value **places;
    size_t found; /* it stays at a value that the file lacks */
};

static const struct jitscope_raw_value *find_value(uint64_t site, const struct jitscope_raw_value *values,
                                                   unsigned count, uint64_t value) {
    uint64_t encoded = jitscope_raw_value_encode(site, value);
    for (unsigned i = 0; i < count; i++)
        if (values[i].value == encoded)
            return &values[i];
    return NULL;
}

/* A new value that is no commoner than this would not be kept if the file were written again. */
static uint64_t count_to_beat(const struct jitscope_raw_value *values, unsigned count,
                              const struct jitscope_raw_value *others) {
    if (count < JITSCOPE_PROFRAW_MAX_SITE_VALUES)
        return 0;
    uint64_t least = UINT64_MAX;
    for (unsigned i = 0; i < count; i++)
        if (&values[i] != others)
            least = JITSCOPE_MIN(least, values[i].count);
    return least;
}

static void search_site(void *context, uint64_t site, const struct jitscope_raw_value *values,
                        unsigned count) {
    struct search *search = context;
    const struct jitscope_site_value *items = search->run->items;
    if (search->found == search->run->count || items[search->found].site != site)
        return;
    const struct jitscope_raw_value *others = find_value(site, values, count, JITSCOPE_OTHER_VALUES);
    uint64_t least_kept = count_to_beat(values, count, others);
    for (; search->found < search->run->count && items[search->found].site == site; search->found++) {
        const struct jitscope_site_value *item = &items[search->found];
        const struct jitscope_raw_value *place = find_value(site, values, count, item->value);
        if (!place && item->count <= least_kept)
            place = others;
        if (!place)
            return;
        search->places[search->found] = (struct jitscope_raw_value *)place;
    }
}

static int write_at_start(void *turn, const void *bytes, size_t size) {
    return jitscope_kernel_allows_file_size(size) ? jitscope_turn_write_at(turn, 0, bytes, size) : -EFBIG;
}

static bool add_counts(const struct jitscope_raw_image *run, const struct jitscope_raw_image *pool,
                       const struct jitscope_turn *turn) {
    size_t bitmap_offset = jitscope_raw_image_bitmap_offset(pool) - jitscope_raw_image_counters_offset(pool);
    size_t size = bitmap_offset + pool->bitmap.size + jitscope_profraw_padding(pool->bitmap.size);
    bool is_before = pool->spare == JITSCOPE_RAW_SPARE_BEFORE;
    uint8_t *spare = (uint8_t *)(is_before ? pool->counters.data - size : pool->counters.data + size);
    if (jitscope_kernel_populate(spare, size) < 0)
        return false;
    memcpy(spare, pool->counters.data, size);
    jitscope_raw_image_add_counts(run, spare, spare + bitmap_offset);
    struct jitscope_raw_image turned = *pool;
    turned.spare = is_before ? JITSCOPE_RAW_SPARE_AFTER : JITSCOPE_RAW_SPARE_BEFORE;
    struct jitscope_byte_stream stream = {write_at_start, (void *)turn, 0};
    jitscope_raw_image_write_header(&turned, &stream);
    return stream.result == 0;
}

static bool find_places(struct search *search, const struct jitscope_raw_image *pool) {
    const struct jitscope_site_values *run = search->run;
    if (!(search->places = malloc(run->count * sizeof *search->places)))
        return false;
    for (struct jitscope_raw_walk walk = {.image = pool}; search->found < run->count;) {
        size_t record = jitscope_site_record(run->items[search->found].site);
        if (record < walk.record)
            return false;
        jitscope_raw_walk_skip_to(&walk, record);
        jitscope_raw_walk_visit(&walk, search_site, search);
    }
    return jitscope_kernel_populate(pool->values.data, pool->values.size) == 0;
}

bool jitscope_sum_add_in_place(const struct jitscope_sum *sum, const struct jitscope_raw_image *pool,
                               const struct jitscope_turn *turn) {
    const struct jitscope_site_values *run = &sum->site_values;
    if (pool->spare == JITSCOPE_RAW_NO_SPARE || run->failed)
        return false;
    struct search search = {.run = run};
    bool is_added = (!run->count || find_places(&search, pool)) && add_counts(&sum->image, pool, turn);
    for (size_t i = 0; is_added && i < search.found; i++)
        search.places[i]->count = jitscope_saturating_add(search.places[i]->count, run->items[i].count);
    free(search.places);
    return is_added;
}
