#include <errno.h>

#include "pgo/profile/correlation.h"
#include "pgo/profile/log.h"
#include "pgo/profile/readers.h"
#include "pgo/profile/targets.h"

/* With no value data to measure them against, a file may declare this many more sites than it has bytes. */
enum { SPARE_SITES = 1 << 20 };

/* A file's layouts all stay in the cache while it is read, and the cache is searched from end to end. */
enum { MOST_BINARIES = 10000 };

/* LLVM takes a larger count as a sign of damage. */
#define LARGEST_LIKELY_COUNT (UINT64_C(1) << 56)

/* One kind of a function's sites, which saw something. */
struct value_block {
    struct jitscope_profvalues_kind data;
    size_t first_site;
    unsigned kind;
};

struct module {
    struct jitscope_profraw_module raw;
    struct jitscope_module_layout *layout;
    struct jitscope_module_targets targets;
    size_t first_block, block_count;
};

struct timestamp {
    uint64_t time, name_hash;
};

struct raw_input {
    struct jitscope_profile_input *input;
    struct jitscope_reader file;
    struct jitscope_traits traits;
    JITSCOPE_ARRAY(struct module) modules;
    JITSCOPE_ARRAY(struct value_block) blocks;
    JITSCOPE_ARRAY(struct timestamp) timestamps;
    jitscope_neighbours neighbours;
    struct jitscope_table layouts; /* a set */

    uint64_t sites_without_data;
};

/* Continuous mode maps the counters into the file and never writes what follows them. */
static bool lacks_value_data(struct jitscope_reader file) {
    if (!jitscope_reader_left(&file))
        return true;
    jitscope_profraw_skip_padding(&file);
    return !jitscope_reader_left(&file) || jitscope_profraw_is_next(file);
}

static int check_block(struct raw_input *raw, const struct jitscope_valued_function *function) {
    size_t offset = raw->file.position, first_site = function->first_site;
    struct jitscope_profvalues values;
    jitscope_profraw_read_ahead(raw->file.data + offset);
    int result = jitscope_profvalues_read(&raw->file, &raw->input->error, &values);
    for (unsigned kind = 0; result == 0 && kind < JITSCOPE_PROFILE_VALUE_KINDS;
         first_site += function->site_counts[kind++]) {
        const struct jitscope_profvalues_kind *data = &values.kinds[kind];
        if (data->site_count != function->site_counts[kind])
            return jitscope_profrecord_fail(&raw->input->error, offset,
                                            "expected values for %u sites of kind %u, but found %zu",
                                            function->site_counts[kind], kind, data->site_count);
        if (!data->value_count)
            continue;
        struct value_block *block = JITSCOPE_ARRAY_PUSH(&raw->blocks);
        if (!block)
            return -ENOMEM;
        *block = (struct value_block){*data, first_site, kind};
    }
    return result;
}

static int check_values(struct raw_input *raw, struct module *module) {
    const struct jitscope_module_layout *layout = module->layout;
    if (lacks_value_data(raw->file)) {
        raw->sites_without_data += layout->site_count;
        if (raw->sites_without_data > raw->file.size + SPARE_SITES)
            return jitscope_profrecord_fail(&raw->input->error, raw->file.position,
                                            "expected the data of %" PRIu64 " value sites",
                                            layout->site_count);
        return 0;
    }
    int result = 0;
    module->first_block = raw->blocks.count;
    for (size_t i = 0; result == 0 && i < layout->with_sites.count; i++)
        result = check_block(raw, &layout->with_sites.items[i]);
    module->block_count = raw->blocks.count - module->first_block;
    return result;
}

static int check_kind(struct raw_input *raw, const struct module *module) {
    struct jitscope_error error;
    struct jitscope_traits traits = jitscope_traits_of(JITSCOPE_SOURCE_RAW, module->raw.version,
                                                       module->raw.flags, &module->layout->evidence);
    if (jitscope_traits_combine(&raw->traits, &traits, "the profiles before it", &error) < 0)
        return jitscope_profrecord_fail(&raw->input->error, module->raw.offset, "%s", error.message);
    return 0;
}

static int count_binary(struct raw_input *raw, const struct module *module) {
    if (jitscope_table_put(&raw->layouts, (uintptr_t)module->layout, true) < 0)
        return -ENOMEM;
    if (raw->layouts.count > MOST_BINARIES)
        return jitscope_profrecord_fail(
            &raw->input->error, module->raw.offset,
            "past the limit of %d different binaries in one file; pass them as several", MOST_BINARIES);
    return 0;
}

static int check_module(struct raw_input *raw) {
    struct jitscope_profile_input *input = raw->input;
    struct module *module = JITSCOPE_ARRAY_PUSH(&raw->modules);
    if (!module)
        return -ENOMEM;
    *module = (struct module){0};
    struct jitscope_slide slide;
    int result = jitscope_profraw_read_module(&raw->file, &input->error, &module->raw);
    if (result == 0 && !module->raw.records.count && module->raw.counters.size)
        result = jitscope_input_correlate(input, &module->raw);
    if (result == 0)
        result = jitscope_layout_cache_acquire(&input->profile->layouts, &module->raw, &input->error, &slide,
                                               &module->layout);
    if (result == 0)
        result = count_binary(raw, module);
    if (result == 0)
        result = check_kind(raw, module);
    if (result == 0)
        result = check_values(raw, module);
    if (result == 0)
        result = jitscope_module_targets_init(&module->targets, &module->raw, module->layout, slide);
    return result;
}

static int check(struct raw_input *raw) {
    int result = 0;
    while (result == 0 && jitscope_reader_left(&raw->file)) {
        result = check_module(raw);
        jitscope_profraw_skip_padding(&raw->file);
    }
    if (result < 0)
        return result;
    if (JITSCOPE_ARRAY_RESERVE(&raw->neighbours, raw->modules.count) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < raw->modules.count; i++)
        raw->neighbours.items[raw->neighbours.count++] = &raw->modules.items[i].targets;
    jitscope_neighbours_settle(&raw->neighbours);
    return jitscope_input_admit(raw->input, &raw->traits);
}

static int add_block(const struct raw_input *raw, const struct module *module,
                     const struct value_block *block, struct jitscope_totals *totals) {
    struct jitscope_reader words = jitscope_profvalues_words(&block->data, module->raw.counters.swapped);
    struct jitscope_profile_value values[JITSCOPE_PROFRAW_MAX_SITE_VALUES];
    for (size_t i = 0; i < block->data.site_count; i++) {
        struct jitscope_profile_site site = {values, block->data.value_counts[i]};
        for (struct jitscope_profile_value *value = values; value < values + site.value_count; value++) {
            value->value = jitscope_reader_u64(&words);
            value->count = jitscope_reader_u64(&words);
            if (block->kind != JITSCOPE_PROFILE_MEMOP_SIZES)
                value->value =
                    jitscope_targets_name(&module->targets, &raw->neighbours, block->kind, value->value);
        }
        if (site.value_count && jitscope_site_sum_add(&totals->sites[block->first_site + i], block->kind,
                                                      &site, raw->input->weight, &totals->values) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int add_values(const struct raw_input *raw, const struct module *module,
                      struct jitscope_totals *totals) {
    int result = 0;
    for (size_t i = 0; result == 0 && i < module->block_count; i++) {
        const struct value_block *block = &raw->blocks.items[module->first_block + i];
        if (i + 2 * JITSCOPE_PREFETCH_DISTANCE < module->block_count) {
            __builtin_prefetch(&totals->sites[block[2 * JITSCOPE_PREFETCH_DISTANCE].first_site]);
            const struct value_block *soon = block + JITSCOPE_PREFETCH_DISTANCE;
            __builtin_prefetch(soon->data.values);
            for (size_t site = 0; site < soon->data.site_count; site++)
                __builtin_prefetch(totals->sites[soon->first_site + site].entries);
        }
        result = add_block(raw, module, block, totals);
    }
    return result;
}

static uint64_t word_of(const struct module *module, const struct jitscope_profraw_record *record,
                        size_t index) {
    return jitscope_profraw_load(module->raw.counters.data + record->counter_offset +
                                     index * sizeof(uint64_t),
                                 sizeof(uint64_t), module->raw.counters.swapped);
}

static void warn_of_large_count(const struct raw_input *raw, const struct module *module) {
    const struct jitscope_module_layout *layout = module->layout;
    for (size_t i = 0; i < layout->record_count; i++) {
        for (size_t j = layout->timestamp_counters; j < layout->records[i].counter_count; j++) {
            uint64_t count = word_of(module, &layout->records[i], j);
            if (count <= LARGEST_LIKELY_COUNT)
                continue;
            jitscope_profile_warn(
                raw->input->profile,
                "%s: %s: excessively large counter value suggests corrupted profile data: %" PRIu64,
                raw->input->label, layout->sums[i]->name->text, count);
            return;
        }
    }
}

static int collect_timestamps(struct raw_input *raw, const struct module *module) {
    const struct jitscope_module_layout *layout = module->layout;
    for (size_t i = 0; layout->timestamp_counters && i < layout->record_count; i++) {
        uint64_t time = word_of(module, &layout->records[i], 0);
        if (time == 0 || time == UINT64_MAX) /* as counters and as coverage bytes start out */
            continue;
        struct timestamp *timestamp = JITSCOPE_ARRAY_PUSH(&raw->timestamps);
        if (!timestamp)
            return -ENOMEM;
        *timestamp = (struct timestamp){time, layout->records[i].name_hash};
    }
    return 0;
}

static int add_module(struct raw_input *raw, const struct module *module) {
    struct jitscope_profile_input *input = raw->input;
    int result = jitscope_module_layout_bind(module->layout, &input->profile->store, input->origin);
    input->origin.position += module->layout->record_count;
    struct jitscope_totals *totals = result == 0 ? jitscope_module_layout_take_totals(module->layout) : NULL;
    if (!totals)
        return -ENOMEM;
    result = add_values(raw, module, totals);
    if (jitscope_totals_add_module(totals, &module->raw, input->weight) > LARGEST_LIKELY_COUNT)
        warn_of_large_count(raw, module);
    jitscope_module_layout_return_totals(module->layout, totals);
    if (module->raw.has_uniform_counters)
        jitscope_profile_warn(input->profile, "%s: its GPU uniformity counters are left out", input->label);
    if (result == 0)
        result = collect_timestamps(raw, module);
    return result < 0 ? result : jitscope_input_add_binary_ids(input, module->raw.binary_ids);
}

static int by_time(const void *left, const void *right) {
    const struct timestamp *a = left, *b = right;
    return a->time != b->time ? JITSCOPE_COMPARE(a->time, b->time)
                              : JITSCOPE_COMPARE(a->name_hash, b->name_hash);
}

static int add_trace(struct raw_input *raw) {
    struct jitscope_buffer hashes = {0};
    JITSCOPE_ARRAY_SORT(&raw->timestamps, by_time);
    for (size_t i = 0; i < raw->timestamps.count; i++)
        jitscope_buffer_u64(&hashes, raw->timestamps.items[i].name_hash);
    struct jitscope_proftrace trace = {
        .weight = 1, .length = raw->timestamps.count, .name_hashes = hashes.data};
    int result = hashes.failed ? -ENOMEM : jitscope_input_add_trace(raw->input, trace);
    jitscope_input_count_traces(raw->input, 1);
    jitscope_buffer_free(&hashes);
    return result;
}

static int add(struct raw_input *raw) {
    if (raw->sites_without_data)
        jitscope_profile_warn(raw->input->profile,
                              "%s has no value data, as after continuous mode: only its counters are used",
                              raw->input->label);
    int result = 0;
    for (size_t i = 0; result == 0 && i < raw->modules.count; i++)
        result = add_module(raw, &raw->modules.items[i]);
    return result == 0 && raw->timestamps.count ? add_trace(raw) : result;
}

int jitscope_input_add_raw(struct jitscope_profile_input *input, struct jitscope_reader file) {
    struct raw_input raw = {.input = input, .file = file, .traits = jitscope_traits_none()};
    int result = check(&raw);
    if (result == 0)
        result = add(&raw);
    for (size_t i = 0; i < raw.modules.count; i++) {
        jitscope_module_targets_free(&raw.modules.items[i].targets);
        if (raw.modules.items[i].layout)
            jitscope_layout_cache_release(&input->profile->layouts, raw.modules.items[i].layout);
    }
    if (jitscope_layout_cache_trim(&input->profile->layouts, file.size) < 0)
        result = -ENOMEM;
    jitscope_table_free(&raw.layouts);
    free(raw.neighbours.items);
    free(raw.timestamps.items);
    free(raw.blocks.items);
    free(raw.modules.items);
    return result;
}
