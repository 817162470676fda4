#include "profile/layout.h"

#include <errno.h>

/* Records may share counters, as the copies of a weak function do, but not without end. */
enum { MAX_COUNTER_SHARING = 16 };

#define IMAGE_REACH (UINT64_C(1) << 31)

struct jitscope_layout *jitscope_layout_create(void) {
    struct jitscope_layout *layout = malloc(sizeof *layout);
    if (layout)
        *layout = (struct jitscope_layout){.lock = PTHREAD_MUTEX_INITIALIZER};
    return layout;
}

static void free_names(struct jitscope_layout *layout) {
    jitscope_name_list_free(&layout->names);
    jitscope_name_list_free(&layout->vtable_names);
    free(layout->name_indexes);
    layout->name_indexes = NULL;
}

static void free_totals(struct jitscope_layout *layout) {
    for (struct jitscope_totals *totals = layout->idle_totals, *next; totals; totals = next) {
        next = totals->next;
        jitscope_totals_destroy(totals);
    }
    layout->idle_totals = NULL;
}

void jitscope_layout_destroy(struct jitscope_layout *layout) {
    if (!layout)
        return;
    free_totals(layout);
    free_names(layout);
    jitscope_table_free(&layout->functions.names);
    jitscope_buffer_free(&layout->packed_names);
    jitscope_buffer_free(&layout->packed_vtable_names);
    free(layout->with_sites.items);
    free(layout->records);
    free(layout->sums);
    free(layout);
}

void jitscope_address_span_include(struct jitscope_address_span *span, uint64_t address,
                                   uint64_t names_address) {
    if (address - names_address + IMAGE_REACH > 2 * IMAGE_REACH)
        return;
    span->low = JITSCOPE_MIN(span->low, address);
    span->high = JITSCOPE_MAX(span->high, address);
}

int jitscope_function_map_build(struct jitscope_function_map *map,
                                const struct jitscope_profraw_module *module) {
    map->span = (struct jitscope_address_span){UINT64_MAX, 0};
    for (size_t i = 0; i < module->records.count; i++) {
        struct jitscope_profraw_record record = jitscope_profraw_record(&module->records, i);
        if (!record.address || !record.name_hash)
            continue;
        jitscope_address_span_include(&map->span, record.address, module->names_address);
        /* Of functions that the linker folded into one, LLVM names the one with the smallest hash. */
        uint64_t known = jitscope_table_get(&map->names, record.address);
        if ((!known || record.name_hash < known) &&
            jitscope_table_put(&map->names, record.address, record.name_hash) < 0)
            return -ENOMEM;
    }
    return 0;
}

static size_t record_offset(const struct jitscope_profraw_module *module, size_t index) {
    return module->records_offset + index * module->records.layout.size;
}

static bool lies_within(uint64_t offset, uint64_t size, size_t section_size) {
    return offset <= section_size && size <= section_size - offset;
}

static const char *fault_of(const struct jitscope_layout *layout,
                            const struct jitscope_profraw_record *record) {
    if (record->counter_count <= layout->timestamp_counters)
        return "a function record has no counters";
    if (record->counter_offset % layout->counter_size ||
        !lies_within(record->counter_offset, (uint64_t)record->counter_count * layout->counter_size,
                     layout->counters_size))
        return "a function's counters lie outside the counter section";
    if (!lies_within(record->bitmap_offset, record->bitmap_size, layout->bitmap_size))
        return "a function's MC/DC bitmap lies outside the bitmap section";
    return NULL;
}

static int note_sites(struct jitscope_layout *layout, size_t index) {
    size_t site_count = 0;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        site_count += layout->records[index].site_counts[kind];
    if (!site_count)
        return 0;
    struct jitscope_valued_function *function = JITSCOPE_ARRAY_PUSH(&layout->with_sites);
    if (!function)
        return -ENOMEM;
    *function = (struct jitscope_valued_function){.first_site = layout->site_count, .record = index};
    memcpy(function->site_counts, layout->records[index].site_counts, sizeof function->site_counts);
    layout->site_count += site_count;
    return 0;
}

static int decode_records(struct jitscope_layout *layout, const struct jitscope_profraw_module *module,
                          struct jitscope_error *error) {
    uint64_t claimed = 0, claim_limit = MAX_COUNTER_SHARING * (layout->counters_size + layout->bitmap_size);
    layout->first_with_address = layout->record_count;
    for (size_t i = 0; i < layout->record_count; i++) {
        struct jitscope_profraw_record *record = &layout->records[i];
        *record = jitscope_profraw_record(&module->records, i);
        claimed += (uint64_t)record->counter_count * layout->counter_size + record->bitmap_size;
        const char *fault = fault_of(layout, record);
        if (!fault && claimed > claim_limit)
            fault = "the functions claim the same counters too many times over";
        if (fault)
            return jitscope_profrecord_fail(
                error, record_offset(module, i),
                "%s; the file is damaged, or its objects came from different compilers", fault);
        if (record->address)
            layout->first_with_address = JITSCOPE_MIN(layout->first_with_address, i);

        if (note_sites(layout, i) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int index_names(const struct jitscope_name_list *list, struct jitscope_table *numbers) {
    for (size_t i = 0; i < list->names.count; i++)
        if (jitscope_table_put(numbers, list->names.items[i].hash, i + 1) < 0)
            return -ENOMEM;
    return 0;
}

/* Names usually come in the order of the records, and a table is made only if they do not. */
static int match_names(struct jitscope_layout *layout, const struct jitscope_profraw_module *module,
                       struct jitscope_error *error) {
    const struct jitscope_name_list *list = &layout->names;
    struct jitscope_table numbers = {0};
    int result = 0;
    for (size_t i = 0, number = 1; i < layout->record_count; i++, number++) {
        uint64_t hash = layout->records[i].name_hash;
        if (number > list->names.count || list->names.items[number - 1].hash != hash) {
            result = numbers.count ? 0 : index_names(list, &numbers);
            number = jitscope_table_get(&numbers, hash);
        }
        if (result == 0 && !number)
            result = jitscope_profrecord_fail(
                error, record_offset(module, i),
                "no name in the file has the hash %#" PRIx64 " of this function", hash);
        if (result < 0)
            break;
        const struct jitscope_hashed_name *name = &list->names.items[number - 1];
        layout->name_indexes[i] = number - 1;
        jitscope_evidence_add(&layout->evidence, name->text, name->size, layout->records[i].hash,
                              layout->records[i].bitmap_size);
    }
    jitscope_table_free(&numbers);
    return result;
}

int jitscope_layout_decode(struct jitscope_layout *layout, const struct jitscope_profraw_module *module,
                           struct jitscope_error *error) {
    layout->version = module->version;
    layout->flags = module->flags;
    layout->counter_size = module->counter_size;
    layout->counters_size = module->counters.size;
    layout->bitmap_size = module->bitmap.size;
    layout->timestamp_counters =
        module->flags & JITSCOPE_PROFILE_TEMPORAL ? sizeof(uint64_t) / module->counter_size : 0;
    layout->record_count = module->records.count;
    layout->records = calloc(layout->record_count + 1, sizeof *layout->records);
    layout->name_indexes = calloc(layout->record_count + 1, sizeof *layout->name_indexes);
    jitscope_buffer_bytes(&layout->packed_names, module->names.data, module->names.size);
    jitscope_buffer_bytes(&layout->packed_vtable_names, module->vtable_names.data, module->vtable_names.size);
    if (!layout->records || !layout->name_indexes || layout->packed_names.failed ||
        layout->packed_vtable_names.failed)
        return -ENOMEM;
    int result = decode_records(layout, module, error);
    if (result == 0)
        result = jitscope_name_list_decode(module->names, module->names_offset, error, &layout->names);
    if (result == 0)
        result = jitscope_name_list_decode(module->vtable_names, module->vtable_names_offset, error,
                                           &layout->vtable_names);
    if (result == 0)
        result = match_names(layout, module, error);
    if (result == 0)
        result = jitscope_function_map_build(&layout->functions, module);
    layout->decoded = result == 0;
    return result;
}

static bool same_bytes(const struct jitscope_buffer *kept, const struct jitscope_reader *given) {
    return kept->size == given->size && (!kept->size || memcmp(kept->data, given->data, kept->size) == 0);
}

/* Gathers differences instead of branching on each. */
__attribute__((always_inline)) static inline bool same_records(const struct jitscope_layout *layout,
                                                               const struct jitscope_profraw_records *records,
                                                               struct jitscope_slide *slide) {
    uint64_t changed = 0, displaced = 0, distance = slide->distance;
    for (size_t i = 0; i < records->count; i++) {
        const struct jitscope_profraw_record *kept = &layout->records[i];
        jitscope_profraw_read_ahead(kept);
        jitscope_profraw_read_ahead(records->data + i * records->layout.size);
        struct jitscope_profraw_record given = jitscope_profraw_record(records, i);
        changed |=
            (kept->name_hash ^ given.name_hash) | (kept->hash ^ given.hash) |
            (kept->counter_offset ^ given.counter_offset) | (kept->counter_count ^ given.counter_count) |
            (kept->bitmap_offset ^ given.bitmap_offset) | (kept->bitmap_size ^ given.bitmap_size) |
            (kept->site_counts[JITSCOPE_PROFILE_CALL_TARGETS] ^
             given.site_counts[JITSCOPE_PROFILE_CALL_TARGETS]) |
            (kept->site_counts[JITSCOPE_PROFILE_MEMOP_SIZES] ^
             given.site_counts[JITSCOPE_PROFILE_MEMOP_SIZES]) |
            (kept->site_counts[JITSCOPE_PROFILE_VTABLES] ^ given.site_counts[JITSCOPE_PROFILE_VTABLES]);
        displaced |= given.address ^ (kept->address + (distance & -(uint64_t)(kept->address != 0)));
    }
    slide->uniform = !displaced;
    return !changed;
}

bool jitscope_layout_matches(const struct jitscope_layout *layout,
                             const struct jitscope_profraw_module *module, struct jitscope_slide *slide_out) {
    if (layout->version != module->version || layout->flags != module->flags ||
        layout->record_count != module->records.count || layout->counters_size != module->counters.size ||
        layout->bitmap_size != module->bitmap.size || !same_bytes(&layout->packed_names, &module->names) ||
        !same_bytes(&layout->packed_vtable_names, &module->vtable_names))
        return false;
    size_t first = layout->first_with_address;
    slide_out->distance =
        first < layout->record_count
            ? jitscope_profraw_record(&module->records, first).address - layout->records[first].address
            : 0;
    struct jitscope_profraw_records records = module->records;
    if (records.swapped || records.pointer_size != sizeof(uint64_t))
        return same_records(layout, &module->records, slide_out);
    /* The usual case gets a loop of its own, in which these are constants. */
    records.swapped = false;
    records.pointer_size = sizeof(uint64_t);
    return same_records(layout, &records, slide_out);
}

static struct jitscope_function_sum *bind_record(const struct jitscope_layout *layout, size_t index,
                                                 struct jitscope_sums *store, struct jitscope_origin origin) {
    const struct jitscope_profraw_record *record = &layout->records[index];
    struct jitscope_profile_record shape = {.hash = record->hash,
                                            .counter_count =
                                                record->counter_count - layout->timestamp_counters,
                                            .bitmap_size = record->bitmap_size};
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        shape.kinds[kind].site_count = record->site_counts[kind];
    struct jitscope_sums_shard *shard = jitscope_sums_lock(store, record->name_hash);
    struct jitscope_sumsd_name *name =
        jitscope_sums_add_name(shard, &layout->names.names.items[layout->name_indexes[index]]);
    struct jitscope_function_sum *sum =
        name ? jitscope_sums_function(shard, name, &shape, false, origin) : NULL;
    jitscope_sums_unlock(shard);
    return sum;
}

static int bind_records(struct jitscope_layout *layout, struct jitscope_sums *store,
                        struct jitscope_origin origin) {
    struct jitscope_function_sum **sums = calloc(layout->record_count + 1, sizeof *sums);
    int result = sums ? jitscope_sums_note_vtables(store, &layout->vtable_names) : -ENOMEM;
    for (size_t i = 0; result == 0 && i < layout->record_count; i++, origin.position++) {
        sums[i] = bind_record(layout, i, store, origin);
        result = sums[i] ? 0 : -ENOMEM;
    }
    if (result < 0) {
        free(sums);
        return result;
    }
    layout->sums = sums;
    free_names(layout);
    return 0;
}

int jitscope_layout_bind(struct jitscope_layout *layout, struct jitscope_sums *store,
                         struct jitscope_origin origin) {
    pthread_mutex_lock(&layout->lock);
    int result = layout->sums ? 0 : bind_records(layout, store, origin);
    pthread_mutex_unlock(&layout->lock);
    return result;
}

struct jitscope_totals *jitscope_layout_take_totals(struct jitscope_layout *layout) {
    pthread_mutex_lock(&layout->lock);
    struct jitscope_totals *totals = layout->idle_totals;
    layout->idle_totals = totals ? totals->next : NULL;
    pthread_mutex_unlock(&layout->lock);
    return totals ? totals
                  : jitscope_totals_create(layout->counters_size / layout->counter_size, layout->bitmap_size,
                                           layout->site_count);
}

void jitscope_layout_return_totals(struct jitscope_layout *layout, struct jitscope_totals *totals) {
    pthread_mutex_lock(&layout->lock);
    totals->next = layout->idle_totals;
    layout->idle_totals = totals;
    pthread_mutex_unlock(&layout->lock);
}

static int flush_sites(const struct jitscope_totals *totals, size_t first_site,
                       struct jitscope_function_sum *sum, struct jitscope_arena *arena) {
    int result = 0;
    for (; totals; totals = totals->next) {
        const struct jitscope_site_sum *sites = totals->sites + first_site;
        for (unsigned kind = 0; result == 0 && kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
            result = jitscope_function_sum_absorb_sites(sum, kind, sites, arena);
            sites += sum->record.kinds[kind].site_count;
        }
    }
    return result;
}

int jitscope_layout_flush(struct jitscope_layout *layout, struct jitscope_sums *store) {
    struct jitscope_totals *totals = layout->idle_totals;
    if (!totals)
        return 0;
    for (const struct jitscope_totals *other = totals->next; other; other = other->next)
        jitscope_totals_add_counts(totals, other);
    int result = 0;
    for (size_t i = 0, valued = 0; result == 0 && i < layout->record_count; i++) {
        const struct jitscope_profraw_record *record = &layout->records[i];
        struct jitscope_function_sum *sum = layout->sums[i];
        size_t first = record->counter_offset / layout->counter_size + layout->timestamp_counters;
        if (i + JITSCOPE_PREFETCH_DISTANCE < layout->record_count)
            jitscope_function_sum_prefetch(layout->sums[i + JITSCOPE_PREFETCH_DISTANCE]);
        struct jitscope_sums_shard *shard = jitscope_sums_lock(store, record->name_hash);
        sum->merges += totals->runs;
        jitscope_function_sum_add_counts(sum, totals->counters + first,
                                         totals->bitmap + record->bitmap_offset, 1);
        if (valued < layout->with_sites.count && layout->with_sites.items[valued].record == i)
            result = flush_sites(totals, layout->with_sites.items[valued++].first_site, sum, &shard->arena);
        jitscope_sums_unlock(shard);
    }
    free_totals(layout);
    return result;
}
