/* Decoding a layout from its first module. */
#include "pgo/profile/layout.h"

#include <errno.h>

/* Records may share counters, as the copies of a weak function do, but not without end. */
enum { MAX_COUNTER_SHARING = 16 };

/* As many as stay in the nearest cache until they are checked. */
enum { DECODED_TOGETHER = 128 };

static size_t record_offset(const struct jitscope_profraw_module *module, size_t index) {
    return module->records_offset + index * module->records.layout.size;
}

static bool lies_within(uint64_t offset, uint64_t size, size_t section_size) {
    return offset <= section_size && size <= section_size - offset;
}

static const char *fault_of(const struct jitscope_module_layout *layout,
                            const struct jitscope_profraw_record *record) {
    if (record->counter_count <= layout->timestamp_counters)
        return "a function record has no counters";
    if (record->counter_offset & (layout->counter_size - 1) ||
        !lies_within(record->counter_offset, (uint64_t)record->counter_count * layout->counter_size,
                     layout->counters_size))
        return "a function's counters lie outside the counter section";
    if (!lies_within(record->bitmap_offset, record->bitmap_size, layout->bitmap_size))
        return "a function's MC/DC bitmap lies outside the bitmap section";
    return NULL;
}

static int note_sites(struct jitscope_module_layout *layout, size_t index) {
    struct jitscope_valued_function *function = JITSCOPE_ARRAY_PUSH(&layout->with_sites);
    if (!function)
        return -ENOMEM;
    *function = (struct jitscope_valued_function){.first_site = layout->site_count, .record = index};
    size_t site_counts[JITSCOPE_PROFILE_VALUE_KINDS];
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        site_counts[kind] = function->site_counts[kind] = layout->records[index].site_counts[kind];
        layout->site_count += site_counts[kind];
    }
    /* Records can declare sites for which no file has room, so these bytes are limited to theirs. */
    size_t start = layout->blank_values.size;
    if (start <= layout->record_count * sizeof *layout->records)
        jitscope_profvalues_write_blank(&layout->blank_values, site_counts);
    function->blank_size = layout->blank_values.size - start;
    return layout->blank_values.failed ? -ENOMEM : 0;
}

static void decode_some(const struct jitscope_profraw_records *records, size_t first,
                        struct jitscope_profraw_record *decoded) {
    size_t end = JITSCOPE_MIN(first + DECODED_TOGETHER, records->count);
    struct jitscope_profraw_records usual;
    if (!jitscope_profraw_records_are_usual(records, &usual)) {
        for (size_t i = first; i < end; i++)
            decoded[i] = jitscope_profraw_record(records, i);
        return;
    }
    for (size_t i = first; i < end; i++) {
        jitscope_profraw_read_ahead(usual.data + i * usual.layout.size);
        decoded[i] = jitscope_profraw_record(&usual, i);
    }
}

static int decode_records(struct jitscope_module_layout *layout, const struct jitscope_profraw_module *module,
                          struct jitscope_error *error) {
    uint64_t claimed = 0, claim_limit = MAX_COUNTER_SHARING * (layout->counters_size + layout->bitmap_size);
    layout->first_with_address = layout->record_count;
    if (jitscope_function_map_init(&layout->functions, module) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < layout->record_count; i++) {
        if (i % DECODED_TOGETHER == 0)
            decode_some(&module->records, i, layout->records);
        const struct jitscope_profraw_record *record = &layout->records[i];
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
        jitscope_function_map_add(&layout->functions, record);
        bool has_sites = record->site_counts[JITSCOPE_PROFILE_CALL_TARGETS] |
                         record->site_counts[JITSCOPE_PROFILE_MEMOP_SIZES] |
                         record->site_counts[JITSCOPE_PROFILE_VTABLES];
        if (has_sites && note_sites(layout, i) < 0)
            return -ENOMEM;
    }
    return 0;
}

static bool has_rising_counters(const struct jitscope_module_layout *layout) {
    for (size_t i = 1; i < layout->record_count; i++)
        if (layout->records[i].counter_offset <= layout->records[i - 1].counter_offset)
            return false;
    return true;
}

/* Every unit that defines a weak function leaves a record, and the linker points them all at one set of
 * counters.
 */
static int find_repeats(struct jitscope_module_layout *layout) {
    if (has_rising_counters(layout))
        return 0;
    struct jitscope_table seen = {0};
    int result = 0;
    for (size_t i = 0; i < layout->record_count && result == 0; i++) {
        const struct jitscope_profraw_record *record = &layout->records[i];
        uint64_t key = record->name_hash + record->hash + record->counter_offset;
        const struct jitscope_profraw_record *first = jitscope_table_get_pointer(&seen, key);
        bool repeats = first && first->name_hash == record->name_hash && first->hash == record->hash &&
                       first->counter_count == record->counter_count;
        result = repeats ? jitscope_table_put(&layout->repeats, i, true)
                         : jitscope_table_put(&seen, key, (uintptr_t)record);
    }
    jitscope_table_free(&seen);
    return result;
}

/* Returns the slot of the name with a hash, or the free one where it belongs. */
static struct jitscope_hash_slot *slot_of(const struct jitscope_hash_index *index,
                                          const jitscope_name_list *list, uint64_t hash) {
    struct jitscope_hash_slot *slot = jitscope_hash_index_first(index, hash);
    while (slot->number && list->items[slot->number - 1].hash != hash)
        slot = jitscope_hash_index_next(index, slot);
    return slot;
}

static int index_names(const jitscope_name_list *list, struct jitscope_hash_index *index) {
    if (list->count >= UINT32_MAX || jitscope_hash_index_reserve(index, list->count + 1) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < list->count; i++)
        jitscope_hash_index_fill(index, slot_of(index, list, list->items[i].hash), list->items[i].hash,
                                 i + 1);
    return 0;
}

/* Names usually come in the order of the records, and an index is made only if they do not. */
static int match_names(struct jitscope_module_layout *layout, const struct jitscope_profraw_module *module,
                       const jitscope_name_list *list, struct jitscope_error *error) {
    struct jitscope_hash_index index = {0};
    int result = 0;
    for (size_t i = 0, number = 1; result == 0 && i < layout->record_count; i++, number++) {
        uint64_t hash = layout->records[i].name_hash;
        if (number > list->count || list->items[number - 1].hash != hash) {
            if (!index.capacity && index_names(list, &index) < 0)
                return -ENOMEM;
            number = slot_of(&index, list, hash)->number;
        }
        if (number)
            layout->record_names[i] = list->items[number - 1].stored;
        else
            result = jitscope_profrecord_fail(
                error, record_offset(module, i),
                "no name in the file has the hash %#" PRIx64 " of this function", hash);
    }
    jitscope_hash_index_free(&index);
    return result;
}

static void gather_evidence(struct jitscope_module_layout *layout) {
    for (size_t i = 0; i < layout->record_count; i++) {
        const struct jitscope_stored_name *name = layout->record_names[i];
        size_t name_size =
            layout->evidence.ir ? 0 : name->size; /* where it says nothing, it is not fetched */
        jitscope_evidence_add(&layout->evidence, name->text, name_size, layout->records[i].hash,
                              layout->records[i].bitmap_size);
    }
}

int jitscope_module_layout_decode(struct jitscope_module_layout *layout,
                                  const struct jitscope_profraw_module *module, struct jitscope_sums *store,
                                  struct jitscope_error *error) {
    layout->version = module->version;
    layout->flags = module->flags;
    layout->evidence.ir = module->flags & JITSCOPE_PROFILE_IR;
    layout->counter_size = module->counter_size;
    layout->counters_size = module->counters.size;
    layout->bitmap_size = module->bitmap.size;
    layout->timestamp_counters =
        module->flags & JITSCOPE_PROFILE_TEMPORAL ? sizeof(uint64_t) / module->counter_size : 0;
    layout->record_count = module->records.count;
    layout->records = malloc((layout->record_count + 1) * sizeof *layout->records);
    layout->record_names = calloc(layout->record_count + 1, sizeof *layout->record_names);
    jitscope_buffer_bytes(&layout->packed_names, module->names.data, module->names.size);
    jitscope_buffer_bytes(&layout->packed_vtable_names, module->vtable_names.data, module->vtable_names.size);
    if (!layout->records || !layout->record_names || layout->packed_names.failed ||
        layout->packed_vtable_names.failed)
        return -ENOMEM;
    jitscope_name_list names = {0};
    int result = jitscope_name_blobs_read(&store->blobs, module->names, module->names_offset, error, &names);
    if (result == 0)
        result = decode_records(layout, module, error);
    if (result == 0)
        result = find_repeats(layout);
    if (result == 0)
        result = jitscope_name_blobs_read(&store->blobs, module->vtable_names, module->vtable_names_offset,
                                          error, &layout->vtable_names);
    if (result == 0)
        result = match_names(layout, module, &names, error);
    if (result == 0)
        gather_evidence(layout);
    free(names.items);
    layout->decoded = result == 0;
    return result;
}
