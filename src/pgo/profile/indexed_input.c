/* An indexed file that matches the shared layout has only its changes added. Any other is walked twice: to
 * check it, and then to add it. */
#include <errno.h>

#include "pgo/profile/log.h"
#include "pgo/profile/readers.h"

enum { MOST_WAITING = 256 };

struct indexed_input {
    struct jitscope_profile_input *input;
    struct jitscope_sums *store;
    struct jitscope_indexed_layouts *layouts;
    struct jitscope_profdata file;
    struct jitscope_indexed_layout *matched; /* may be NULL */
    struct jitscope_profdata_changes changes;
    JITSCOPE_ARRAY(struct jitscope_function_sum *)
    waiting_sums;                             /* for `changes.records`, if nothing matched */
    struct jitscope_indexed_layout *proposed; /* being made from this file; may be NULL */
    struct jitscope_evidence evidence;
    jitscope_name_list vtable_names;
    bool has_uniformity;
};

static void read_ahead(const struct jitscope_profdata_cursor *cursor, size_t from) {
    for (; from < cursor->reader.position; from += JITSCOPE_CACHE_LINE)
        jitscope_profraw_read_ahead(cursor->reader.data + from);
}

static int check_records(struct indexed_input *indexed, struct jitscope_profdata_item *item) {
    for (struct jitscope_profdata_record record; jitscope_reader_left(&item->records);) {
        int result =
            jitscope_profdata_read_record(item, indexed->file.version, &indexed->input->error, &record);
        if (result < 0)
            return result;
        jitscope_evidence_add(&indexed->evidence, item->name, item->name_size, record.hash,
                              record.bitmap_size);
        indexed->has_uniformity |= record.has_uniformity;
    }
    return 0;
}

static int check_items(struct indexed_input *indexed, struct jitscope_profdata_cursor *cursor) {
    indexed->evidence.ir = indexed->file.flags & JITSCOPE_PROFILE_IR;
    int result = 0;
    while (result == 0 && cursor->left) {
        size_t start = cursor->reader.position;
        struct jitscope_profdata_item item;
        result = jitscope_profdata_read_item(cursor, &indexed->input->error, &item);
        read_ahead(cursor, start);
        if (result == 0)
            result = check_records(indexed, &item);
    }
    return result;
}

/* Returns 0, -ENOTSUP if the file does not match, or -ENOMEM. */
static int match_layout(struct indexed_input *indexed, struct jitscope_profdata_cursor *cursor) {
    struct jitscope_indexed_layout *layout = jitscope_indexed_layouts_acquire(indexed->layouts);
    bool is_ir = indexed->file.flags & JITSCOPE_PROFILE_IR;
    int result =
        layout && layout->evidence.ir == is_ir
            ? jitscope_profdata_blank_compare(&layout->blank, &indexed->file, &indexed->changes, cursor)
            : -ENOTSUP;
    if (result < 0) {
        indexed->changes.records.count = 0;
        jitscope_indexed_layouts_release(indexed->layouts, layout);
        return result;
    }
    indexed->matched = layout;
    indexed->evidence = layout->evidence;
    return 0;
}

static int check(struct indexed_input *indexed) {
    const struct jitscope_profdata *file = &indexed->file;
    struct jitscope_error *error = &indexed->input->error;
    struct jitscope_profdata_cursor cursor = jitscope_profdata_all(file);
    int result = match_layout(indexed, &cursor);
    if (result == -ENOTSUP)
        result = check_items(indexed, &cursor);
    if (result == 0)
        result = jitscope_profdata_read_end(file, cursor, error, &indexed->evidence.hash_variants);
    if (result == 0)
        result = jitscope_name_blobs_read(&indexed->store->blobs, file->vtable_names,
                                          file->vtable_names_offset, error, &indexed->vtable_names);
    struct jitscope_traits traits =
        jitscope_traits_of(JITSCOPE_SOURCE_INDEXED, file->version, file->flags, &indexed->evidence);
    return result < 0 ? result : jitscope_input_admit(indexed->input, &traits);
}

/* A record with more than counters waits to be added with others. */
static int add_contents(struct indexed_input *indexed, const struct jitscope_profdata_record *record,
                        struct jitscope_function_sum *sum) {
    size_t extras = record->bitmap_size;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        extras |= record->values.kinds[kind].value_count;
    if (!extras) {
        jitscope_function_sum_add_counters(sum, record->counters, indexed->input->weight);
        return 0;
    }
    struct jitscope_record_change *change = JITSCOPE_ARRAY_PUSH(&indexed->changes.records);
    struct jitscope_function_sum **slot = JITSCOPE_ARRAY_PUSH(&indexed->waiting_sums);
    if (!change || !slot)
        return -ENOMEM;
    *change = (struct jitscope_record_change){*record, indexed->waiting_sums.count - 1};
    *slot = sum;
    return 0;
}

static int add_waiting(struct indexed_input *indexed) {
    const struct jitscope_indexed_addition addition = {indexed->waiting_sums.items, indexed->file.version,
                                                       indexed->input->weight};
    int result = jitscope_indexed_records_add(&indexed->changes.records, &addition, indexed->store);
    indexed->changes.records.count = indexed->waiting_sums.count = 0;
    return result;
}

static int add_record(struct indexed_input *indexed, struct jitscope_profdata_item *item,
                      struct jitscope_stored_name *name) {
    struct jitscope_profile_input *input = indexed->input;
    struct jitscope_profdata_record record;
    int result = jitscope_profdata_read_record(item, indexed->file.version, &input->error, &record);
    if (result < 0)
        return result;
    struct jitscope_profile_record shape;
    shape.hash = record.hash;
    shape.counter_count = record.counter_count;
    shape.bitmap_size = record.bitmap_size;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        shape.kinds[kind].site_count = record.values.kinds[kind].site_count;
    bool pseudo = jitscope_profdata_is_pseudo(record.counters);
    input->origin.position++;
    struct jitscope_function_sum *sum =
        jitscope_sums_function(indexed->store, name, &shape, pseudo, input->origin);
    if (!sum)
        return -ENOMEM;
    sum->merges++;
    if (indexed->proposed) {
        struct jitscope_function_sum **slot = JITSCOPE_ARRAY_PUSH(&indexed->proposed->sums);
        if (!slot)
            return -ENOMEM;
        *slot = sum;
    }
    return add_contents(indexed, &record, sum);
}

/* Needs the store's lock. */
static int add_items(struct indexed_input *indexed, struct jitscope_profdata_item *items,
                     struct jitscope_stored_name *const *names, size_t count) {
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        if (i + 2 * JITSCOPE_PREFETCH_DISTANCE < count)
            jitscope_sums_prefetch(names[i + JITSCOPE_PREFETCH_DISTANCE],
                                   names[i + 2 * JITSCOPE_PREFETCH_DISTANCE]);
        while (result == 0 && jitscope_reader_left(&items[i].records))
            result = add_record(indexed, &items[i], names[i]);
    }
    return result;
}

static int extend_proposal(struct indexed_input *indexed, size_t start,
                           const struct jitscope_profdata_item *item) {
    int result = jitscope_profdata_blank_add(&indexed->proposed->blank, start, *item);
    if (result != -ENOTSUP)
        return result;
    jitscope_indexed_layouts_release(indexed->layouts, indexed->proposed);
    indexed->proposed = NULL;
    return 0;
}

static int add_batch(struct indexed_input *indexed, struct jitscope_profdata_cursor *cursor) {
    struct jitscope_profdata_item items[JITSCOPE_NAME_BATCH];
    struct jitscope_hashed_name names[JITSCOPE_NAME_BATCH];
    struct jitscope_stored_name *stored[JITSCOPE_NAME_BATCH];
    size_t count = 0;
    do {
        size_t start = cursor->reader.position;
        struct jitscope_profdata_item *item = &items[count];
        int result = jitscope_profdata_read_item(cursor, &indexed->input->error, item);
        if (result == 0 && indexed->proposed)
            result = extend_proposal(indexed, start, item);
        if (result < 0)
            return result;
        read_ahead(cursor, start);
        names[count++] = (struct jitscope_hashed_name){item->name, item->name_size, item->name_hash};
    } while (cursor->left && count < JITSCOPE_NAME_BATCH);
    if (jitscope_name_store_add_hinted(&indexed->store->names, names, count, stored) < 0)
        return -ENOMEM;
    pthread_mutex_lock(&indexed->store->lock);
    int result = add_items(indexed, items, stored, count);
    if (result == 0 && (!cursor->left || indexed->waiting_sums.count >= MOST_WAITING))
        result = add_waiting(indexed);
    pthread_mutex_unlock(&indexed->store->lock);
    return result;
}

static int add_all(struct indexed_input *indexed) {
    int result = jitscope_indexed_layouts_propose(indexed->layouts, &indexed->file, &indexed->proposed);
    for (struct jitscope_profdata_cursor cursor = jitscope_profdata_all(&indexed->file);
         result == 0 && cursor.left;)
        result = add_batch(indexed, &cursor);
    if (result == 0 && indexed->proposed) {
        indexed->proposed->evidence = indexed->evidence;
        jitscope_indexed_layouts_share(indexed->layouts, indexed->proposed);
        indexed->proposed = NULL;
    }
    return result;
}

static int add(struct indexed_input *indexed) {
    struct jitscope_profile_input *input = indexed->input;
    if (indexed->has_uniformity)
        jitscope_profile_warn(input->profile, "%s: its GPU uniformity data is left out", input->label);
    int result = indexed->matched ? jitscope_indexed_layout_add(indexed->matched, &indexed->changes,
                                                                input->weight, indexed->store)
                                  : add_all(indexed);
    jitscope_sums_note_vtables(indexed->store, &indexed->vtable_names);
    if (result == 0)
        result = jitscope_input_add_binary_ids(input, indexed->file.binary_ids);
    struct jitscope_reader traces = indexed->file.traces;
    for (uint64_t i = 0; result == 0 && i < indexed->file.trace_count; i++)
        result = jitscope_input_add_trace(input, jitscope_profdata_read_trace(&traces));
    jitscope_input_count_traces(input, indexed->file.traces_seen);
    return result;
}

int jitscope_input_add_indexed(struct jitscope_profile_input *input, struct jitscope_reader file) {
    struct indexed_input indexed = {
        .input = input, .store = &input->profile->store, .layouts = &input->profile->indexed_layouts};
    int result = jitscope_profdata_open(file.data, file.size, &input->error, &indexed.file);
    if (result == 0)
        result = check(&indexed);
    if (result == 0)
        result = add(&indexed);
    jitscope_indexed_layouts_release(indexed.layouts, indexed.matched);
    jitscope_indexed_layouts_release(indexed.layouts, indexed.proposed);
    free(indexed.vtable_names.items);
    free(indexed.changes.counts.items);
    free(indexed.waiting_sums.items);
    free(indexed.changes.records.items);
    return result;
}
