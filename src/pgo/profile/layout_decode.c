/* Decoding a layout from its first module, and verifying that a later module has the same. */
#include "pgo/profile/layout.h"

#include <errno.h>

/* Records may share counters, as the copies of a weak function do, but not without end. */
enum { MAX_COUNTER_SHARING = 16 };

#define IMAGE_REACH (UINT64_C(1) << 31)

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

static const char *fault_of(const struct jitscope_module_layout *layout,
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

static int note_sites(struct jitscope_module_layout *layout, size_t index) {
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

static int decode_records(struct jitscope_module_layout *layout, const struct jitscope_profraw_module *module,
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

/* Two threads may hash one list, from its two ends. Where they meet, both store the same. */
static uint64_t known_hash(const struct jitscope_hashed_name *name) {
    return __atomic_load_n(&name->hash, __ATOMIC_RELAXED);
}

static uint64_t hash_of(struct jitscope_hashed_name *name) {
    if (!known_hash(name))
        __atomic_store_n(&name->hash, jitscope_name_hashed(name->text, name->size).hash, __ATOMIC_RELAXED);
    return known_hash(name);
}

void jitscope_module_layout_help_decode(struct jitscope_module_layout *layout) {
    pthread_mutex_lock(&layout->names_lock);
    size_t left = layout->wants_hashes ? layout->names.names.count : 0;
    while (left && !known_hash(&layout->names.names.items[--left]))
        hash_of(&layout->names.names.items[left]);
    pthread_mutex_unlock(&layout->names_lock);
}

static int index_names(struct jitscope_name_list *list, struct jitscope_table *numbers) {
    for (size_t i = 0; i < list->names.count; i++)
        if (jitscope_table_put(numbers, hash_of(&list->names.items[i]), i + 1) < 0)
            return -ENOMEM;
    return 0;
}

/* Related binaries share most of their names, and finding one in the store is cheaper than its MD5. */
static bool has_hash(struct jitscope_hashed_name *name, uint64_t hash, struct jitscope_sums *store,
                     struct jitscope_stored_name **stored_out) {
    if (!known_hash(name)) {
        *stored_out =
            jitscope_sums_find_name(store, &(struct jitscope_hashed_name){name->text, name->size, hash});
        if (*stored_out)
            __atomic_store_n(&name->hash, hash, __ATOMIC_RELAXED);
    }
    return hash_of(name) == hash;
}

/* Names usually come in the order of the records, and a table is made only if they do not. */
static int match_names(struct jitscope_module_layout *layout, const struct jitscope_profraw_module *module,
                       struct jitscope_sums *store, struct jitscope_error *error) {
    struct jitscope_name_list *list = &layout->names;
    struct jitscope_table numbers = {0};
    int result = 0;
    for (size_t i = 0, number = 1; i < layout->record_count; i++, number++) {
        const struct jitscope_profraw_record *record = &layout->records[i];
        struct jitscope_record_name *name = &layout->record_names[i];
        if (i + JITSCOPE_PREFETCH_DISTANCE < layout->record_count)
            jitscope_sums_prefetch(store, record[JITSCOPE_PREFETCH_DISTANCE].name_hash);
        if (number > list->names.count ||
            !has_hash(&list->names.items[number - 1], record->name_hash, store, &name->stored)) {
            result = numbers.count ? 0 : index_names(list, &numbers);
            number = jitscope_table_get(&numbers, record->name_hash);
        }
        if (result == 0 && !number)
            result = jitscope_profrecord_fail(
                error, record_offset(module, i),
                "no name in the file has the hash %#" PRIx64 " of this function", record->name_hash);
        if (result < 0)
            break;
        name->listed = &list->names.items[number - 1];
        jitscope_evidence_add(&layout->evidence, name->listed->text, name->listed->size, record->hash,
                              record->bitmap_size);
    }
    jitscope_table_free(&numbers);
    return result;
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
    layout->records = calloc(layout->record_count + 1, sizeof *layout->records);
    layout->record_names = calloc(layout->record_count + 1, sizeof *layout->record_names);
    jitscope_buffer_bytes(&layout->packed_names, module->names.data, module->names.size);
    jitscope_buffer_bytes(&layout->packed_vtable_names, module->vtable_names.data, module->vtable_names.size);
    if (!layout->records || !layout->record_names || layout->packed_names.failed ||
        layout->packed_vtable_names.failed)
        return -ENOMEM;
    int result = jitscope_name_list_decode(module->names, module->names_offset, error, &layout->names);
    layout->wants_hashes = result == 0;
    pthread_mutex_unlock(&layout->names_lock);
    if (result == 0)
        result = decode_records(layout, module, error);
    if (result == 0)
        result = find_repeats(layout);
    if (result == 0)
        result = jitscope_name_list_decode(module->vtable_names, module->vtable_names_offset, error,
                                           &layout->vtable_names);
    if (result == 0)
        result = jitscope_function_map_build(&layout->functions, module);
    if (result == 0)
        result = match_names(layout, module, store, error);
    pthread_mutex_lock(&layout->names_lock);
    layout->wants_hashes = false;
    layout->decoded = result == 0;
    return result;
}

static bool same_bytes(const struct jitscope_buffer *kept, const struct jitscope_reader *given) {
    return kept->size == given->size && (!kept->size || memcmp(kept->data, given->data, kept->size) == 0);
}

/* Gathers differences instead of branching on each. */
__attribute__((always_inline)) static inline bool same_records(const struct jitscope_module_layout *layout,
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

bool jitscope_module_layout_matches(const struct jitscope_module_layout *layout,
                                    const struct jitscope_profraw_module *module,
                                    struct jitscope_slide *slide_out) {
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
