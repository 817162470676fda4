#include <errno.h>

#include "pgo/profile/correlation.h"
#include "pgo/profile/log.h"
#include "pgo/profile/raw_values.h"
#include "pgo/profile/readers.h"

/* With no value data to measure them against, a file may declare this many more sites than it has bytes. */
enum { SPARE_SITES = 1 << 20 };

/* A file's layouts all stay in the cache while it is read, and the cache is searched from end to end. */
enum { MOST_BINARIES = 10000 };

/* LLVM takes a larger count as a sign of damage. */
#define LARGEST_LIKELY_COUNT (UINT64_C(1) << 56)

struct module {
    struct jitscope_profraw_module raw;
    struct jitscope_module_layout *layout;
    struct jitscope_module_targets targets;
    jitscope_raw_sites sites;
};

struct timestamp {
    uint64_t time, name_hash;
};

struct raw_input {
    struct jitscope_profile_input *input;
    struct jitscope_reader file;
    struct jitscope_traits traits;
    JITSCOPE_ARRAY(struct module) modules;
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
    return jitscope_raw_sites_read(&module->sites, &raw->file, layout, &raw->input->error);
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
                raw->input->label, layout->record_names[i]->text, count);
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
    struct jitscope_totals *totals = jitscope_module_layout_take_totals(module->layout);
    if (!totals)
        return -ENOMEM;
    const struct jitscope_raw_values_source source = {&module->targets, &raw->neighbours,
                                                      module->raw.counters.swapped, input->weight};
    int result = jitscope_raw_sites_add(&module->sites, &source, totals);
    if (jitscope_totals_add_module(totals, &module->raw, input->weight) > LARGEST_LIKELY_COUNT)
        warn_of_large_count(raw, module);
    if (jitscope_module_layout_return_totals(module->layout, totals, &input->profile->store, input->origin) <
        0)
        result = -ENOMEM;
    input->origin.position += module->layout->record_count;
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
        free(raw.modules.items[i].sites.items);
        if (raw.modules.items[i].layout)
            jitscope_layout_cache_release(&input->profile->layouts, raw.modules.items[i].layout);
    }
    if (jitscope_layout_cache_trim(&input->profile->layouts, file.size) < 0)
        result = -ENOMEM;
    jitscope_table_free(&raw.layouts);
    free(raw.neighbours.items);
    free(raw.timestamps.items);
    free(raw.modules.items);
    return result;
}
