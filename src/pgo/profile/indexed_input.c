/* An indexed file is walked once, to check it and to find each record's sum. Most records are all zeros and
 * have a sum already, so only the rest are visited again once the file is admitted. */
#include <errno.h>

#include "pgo/profile/log.h"
#include "pgo/profile/readers.h"

/* Records wait this long between being read and being looked up, for the prefetch to arrive. */
enum { BATCH_SIZE = 16 };

/* A record, with what is needed to read it again. */
struct place {
    struct jitscope_hashed_name name;
    size_t offset, end;
    struct jitscope_function_sum *claimed; /* NULL if it has no sum yet */
    uint32_t position;
};

struct lookup {
    struct place place;
    struct jitscope_profile_record shape;
    bool pseudo, empty;
};

enum cache_use { IGNORING, BUILDING, FOLLOWING };

struct indexed_input {
    struct jitscope_profile_input *input;
    struct jitscope_profdata file;
    struct jitscope_evidence evidence;
    struct jitscope_name_list vtable_names;
    struct lookup batch[BATCH_SIZE];
    size_t batch_size;
    struct jitscope_order_cache *cache;
    enum cache_use cache_use;
    size_t followed; /* how many records were found in the order cache */
    JITSCOPE_ARRAY(struct jitscope_function_sum *) claims;
    JITSCOPE_ARRAY(struct place) to_add;
    struct jitscope_profrecord draft;
    bool has_uniformity;
};

/* Files with as many names as the last are worth an order cache. */
static int take_order_cache(struct indexed_input *indexed) {
    struct jitscope_profile *profile = indexed->input->profile;
    pthread_mutex_lock(&profile->lock);
    struct jitscope_order_cache *cache = profile->idle_order_caches;
    profile->idle_order_caches = cache ? cache->next : NULL;
    pthread_mutex_unlock(&profile->lock);
    indexed->cache = cache = cache ? cache : calloc(1, sizeof *cache);
    if (!cache)
        return -ENOMEM;
    if (cache->name_count == indexed->file.name_count)
        indexed->cache_use = cache->complete ? FOLLOWING : BUILDING;
    if (indexed->cache_use != FOLLOWING) {
        jitscope_order_cache_flush(cache, &profile->store);
        cache->entries.count = 0;
        cache->complete = false;
    }
    cache->name_count = indexed->file.name_count;
    return 0;
}

static void return_order_cache(struct indexed_input *indexed) {
    struct jitscope_profile *profile = indexed->input->profile;
    pthread_mutex_lock(&profile->lock);
    indexed->cache->next = profile->idle_order_caches;
    profile->idle_order_caches = indexed->cache;
    pthread_mutex_unlock(&profile->lock);
}

/* The file is not the cached one after all, so what was found there is claimed one by one. */
static int leave_order_cache(struct indexed_input *indexed) {
    if (JITSCOPE_ARRAY_RESERVE(&indexed->claims, indexed->followed + BATCH_SIZE) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < indexed->followed; i++) {
        struct jitscope_function_sum *function = indexed->cache->entries.items[i].function;
        jitscope_sums_count_merges(&indexed->input->profile->store, function, 1);
        indexed->claims.items[indexed->claims.count++] = function;
    }
    indexed->cache_use = IGNORING;
    indexed->cache->complete = false;
    return 0;
}

static int look_up(struct indexed_input *indexed, struct lookup *lookup) {
    struct place *place = &lookup->place;
    struct jitscope_order_cache *cache = indexed->cache;
    uint64_t digest = indexed->cache_use == IGNORING
                          ? 0
                          : jitscope_order_cache_digest(&place->name, &lookup->shape, lookup->pseudo);
    if (indexed->cache_use == FOLLOWING) {
        const struct jitscope_order_cache_entry *entry = cache->entries.items + indexed->followed;
        if (indexed->followed < cache->entries.count && entry->name_hash == place->name.hash &&
            entry->digest == digest) {
            place->claimed = entry->function;
            indexed->followed++;
            return 0;
        }
        if (leave_order_cache(indexed) < 0)
            return -ENOMEM;
    }
    if (JITSCOPE_ARRAY_RESERVE(&indexed->claims, indexed->claims.count + 1) < 0 ||
        JITSCOPE_ARRAY_RESERVE(&cache->entries, cache->entries.count + 1) < 0)
        return -ENOMEM;
    place->claimed =
        jitscope_sums_claim(&indexed->input->profile->store, &place->name, &lookup->shape, lookup->pseudo);
    if (place->claimed)
        indexed->claims.items[indexed->claims.count++] = place->claimed;
    else
        indexed->cache_use = IGNORING;
    if (indexed->cache_use == BUILDING)
        cache->entries.items[cache->entries.count++] =
            (struct jitscope_order_cache_entry){place->name.hash, digest, place->claimed};
    return 0;
}

static int look_up_batch(struct indexed_input *indexed) {
    size_t count = indexed->batch_size;
    indexed->batch_size = 0;
    if (JITSCOPE_ARRAY_RESERVE(&indexed->to_add, indexed->to_add.count + count) < 0)
        return -ENOMEM;
    for (struct lookup *lookup = indexed->batch; lookup < indexed->batch + count; lookup++) {
        if (look_up(indexed, lookup) < 0)
            return -ENOMEM;
        if (!lookup->place.claimed || !lookup->empty)
            indexed->to_add.items[indexed->to_add.count++] = lookup->place;
    }
    return 0;
}

static uint64_t counter_at(const struct jitscope_profdata_record *record, size_t index) {
    return jitscope_profraw_load(record->counters + index * sizeof(uint64_t), sizeof(uint64_t), false);
}

static void describe(const struct jitscope_profdata_record *record, struct lookup *lookup) {
    uint64_t contents = record->bitmap_size;
    for (size_t i = 0; i < record->counter_count; i++)
        contents |= counter_at(record, i);
    lookup->shape.hash = record->hash;
    lookup->shape.counter_count = record->counter_count;
    lookup->shape.bitmap_size = record->bitmap_size;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        lookup->shape.kinds[kind].site_count = record->values.kinds[kind].site_count;
        contents |= record->values.kinds[kind].value_count;
    }
    lookup->pseudo = counter_at(record, 0) > JITSCOPE_PROFILE_MAX_COUNT;
    lookup->empty = !contents;
}

static int check_record(struct indexed_input *indexed, struct jitscope_profdata_item *item) {
    size_t offset = item->records.position;
    struct jitscope_profdata_record record;
    int result = jitscope_profdata_read_record(item, indexed->file.version, &indexed->input->error, &record);
    if (result < 0)
        return result;
    struct lookup *lookup = &indexed->batch[indexed->batch_size++];
    lookup->place = (struct place){{item->name, item->name_size, item->name_hash},
                                   offset,
                                   item->records.size,
                                   .position = indexed->evidence.records};
    describe(&record, lookup);
    jitscope_evidence_add(&indexed->evidence, item->name, item->name_size, record.hash, record.bitmap_size);
    indexed->has_uniformity |= record.has_uniformity;
    return indexed->batch_size == BATCH_SIZE ? look_up_batch(indexed) : 0;
}

static int check_records(struct indexed_input *indexed) {
    struct jitscope_error *error = &indexed->input->error;
    struct jitscope_profdata_cursor cursor = jitscope_profdata_all(&indexed->file);
    int result = 0;
    for (size_t fetched = cursor.reader.position; result == 0 && cursor.left;) {
        for (; fetched < cursor.reader.position; fetched += JITSCOPE_CACHE_LINE)
            jitscope_profraw_read_ahead(cursor.reader.data + fetched);
        struct jitscope_profdata_item item;
        result = jitscope_profdata_read_item(&cursor, error, &item);
        if (result == 0 && indexed->cache_use != FOLLOWING)
            jitscope_sums_prefetch(&indexed->input->profile->store, item.name_hash);
        while (result == 0 && jitscope_reader_left(&item.records))
            result = check_record(indexed, &item);
    }
    if (result == 0)
        result = jitscope_profdata_read_end(&indexed->file, cursor, error, &indexed->evidence.hash_variants);
    return result < 0 ? result : look_up_batch(indexed);
}

static int add_record(struct indexed_input *indexed, const struct place *place) {
    struct jitscope_profile_input *input = indexed->input;
    struct jitscope_profdata_item item = {place->name.hash,
                                          place->name.text,
                                          place->name.size,
                                          {indexed->file.items.data, place->end, .position = place->offset}};
    struct jitscope_profdata_record record;
    int result = jitscope_profdata_read_record(&item, indexed->file.version, &input->error, &record);
    if (result == 0)
        result = jitscope_profdata_decode(&item, &record, indexed->file.version, &indexed->draft);
    if (result < 0)
        return result;
    if (place->claimed)
        return jitscope_sums_add_claimed(&input->profile->store, place->claimed, &indexed->draft.record,
                                         input->weight);
    input->origin.position = place->position;
    return jitscope_input_add_draft(input, &indexed->draft, place->name.hash);
}

static int add_records(struct indexed_input *indexed) {
    int result = 0;
    for (size_t i = 0; result == 0 && i < indexed->to_add.count; i++) {
        if (i + JITSCOPE_PREFETCH_DISTANCE < indexed->to_add.count) {
            const struct place *soon = &indexed->to_add.items[i + JITSCOPE_PREFETCH_DISTANCE];
            __builtin_prefetch(indexed->file.items.data + soon->offset);
            __builtin_prefetch(indexed->file.items.data + (soon->offset + soon->end) / 2);
            __builtin_prefetch(indexed->file.items.data + soon->end);
            if (soon->claimed)
                jitscope_function_sum_prefetch(soon->claimed);
            else
                jitscope_sums_prefetch(&indexed->input->profile->store, soon->name.hash);
        }
        result = add_record(indexed, &indexed->to_add.items[i]);
    }
    return result;
}

static int check(struct indexed_input *indexed) {
    const struct jitscope_profdata *file = &indexed->file;
    indexed->evidence.ir = file->flags & JITSCOPE_PROFILE_IR;
    int result = check_records(indexed);
    if (result == 0 && indexed->cache_use == FOLLOWING && indexed->followed < indexed->cache->entries.count)
        result = leave_order_cache(indexed);
    if (result == 0)
        result = jitscope_name_list_decode(file->vtable_names, file->vtable_names_offset,
                                           &indexed->input->error, &indexed->vtable_names);
    struct jitscope_traits traits =
        jitscope_traits_of(JITSCOPE_SOURCE_INDEXED, file->version, file->flags, &indexed->evidence);
    if (result == 0)
        result = jitscope_input_admit(indexed->input, &traits);
    for (size_t i = 0; result < 0 && i < indexed->claims.count; i++)
        jitscope_sums_count_merges(&indexed->input->profile->store, indexed->claims.items[i], -1);
    if (result == 0 && indexed->cache_use != IGNORING) {
        indexed->cache->runs += indexed->cache_use == FOLLOWING;
        indexed->cache->complete = indexed->cache->entries.count > 0;
    }
    return result;
}

static int add(struct indexed_input *indexed) {
    struct jitscope_profile_input *input = indexed->input;
    if (indexed->has_uniformity)
        jitscope_profile_warn(input->profile, "%s: its GPU uniformity data is left out", input->label);
    int result = add_records(indexed);
    if (result == 0)
        result = jitscope_sums_note_vtables(&input->profile->store, &indexed->vtable_names);
    if (result == 0)
        result = jitscope_input_add_binary_ids(input, indexed->file.binary_ids);
    struct jitscope_reader traces = indexed->file.traces;
    for (uint64_t i = 0; result == 0 && i < indexed->file.trace_count; i++)
        result = jitscope_input_add_trace(input, jitscope_profdata_read_trace(&traces));
    jitscope_input_count_traces(input, indexed->file.traces_seen);
    return result;
}

int jitscope_input_add_indexed(struct jitscope_profile_input *input, struct jitscope_reader file) {
    struct indexed_input indexed = {.input = input};
    int result = jitscope_profdata_open(file.data, file.size, &input->error, &indexed.file);
    if (result == 0)
        result = take_order_cache(&indexed);
    if (result == 0) {
        result = check(&indexed);
        return_order_cache(&indexed);
    }
    if (result == 0)
        result = add(&indexed);
    jitscope_name_list_free(&indexed.vtable_names);
    jitscope_profrecord_free(&indexed.draft);
    free(indexed.claims.items);
    free(indexed.to_add.items);
    return result;
}
