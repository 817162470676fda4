/* What instrumented code calls, and the calls that work on the counts in memory. */
#include "pgo/runtime/module/counting.h"

#include <stdlib.h>

#include "pgo/runtime/module/interface.h"
#include "pgo/runtime/module/sections.h"
#include "pgo/runtime/module/sum.h"
#include "pgo/runtime/values.h"

struct jitscope_cell_store jitscope_module_store;

/* The record is only a number here, so nothing depends on its layout, or on its being loaded at all. */
__attribute__((noinline)) static void count_slowly(uint64_t value, uint64_t key, uint64_t count) {
    /* For a library that got no static TLS, this is the common case. */
    if (count == 1 && !jitscope_thread_table_offset() &&
        jitscope_value_try_count_in(jitscope_thread_table_find_dynamic(), key, value))
        return;
    jitscope_value_count(&jitscope_module_store, key, value, count, (struct jitscope_cell_lists){0});
}

/* Aligned, so that the common case is fetched as quickly wherever the linker puts it. */
#define HOT __attribute__((aligned(64)))

HOT void __llvm_profile_instrument_target(uint64_t value, void *record, uint32_t index) {
    uint64_t key = jitscope_key_of_module_site((uintptr_t)record, index);
    if (!jitscope_value_try_count(key, value))
        count_slowly(value, key, 1);
}

HOT void __llvm_profile_instrument_memop(uint64_t size, void *record, uint32_t index) {
    uint64_t key = jitscope_key_of_module_site((uintptr_t)record, index),
             size_class = jitscope_size_class(size);
    if (!jitscope_value_try_count(key, size_class))
        count_slowly(size_class, key, 1);
}

void __llvm_profile_instrument_target_value(uint64_t value, void *record, uint32_t index, uint64_t count) {
    count_slowly(value, jitscope_key_of_module_site((uintptr_t)record, index), count);
}

void __llvm_profile_set_timestamp(uint64_t *timestamp) {
    jitscope_rt_timestamp_set(timestamp);
}

/* ---- Buffers ---- */

static int measure(void *total, const void *bytes, size_t size) {
    (void)bytes;
    *(uint64_t *)total += size;
    return 0;
}

static int copy_out(void *context, const void *bytes, size_t size) {
    char **next = context;
    *next = mempcpy(*next, bytes, size);
    return 0;
}

/* As with compiler-rt, a buffer holds no values: their number could change between these two calls. */
uint64_t __llvm_profile_get_size_for_buffer(void) {
    uint64_t total = 0;
    jitscope_rt_write_sections(measure, &total);
    return total;
}

int __llvm_profile_write_buffer(char *buffer) {
    return jitscope_rt_write_sections(copy_out, &buffer) < 0 ? -1 : 0;
}

static void count_value(const struct jitscope_raw_image *image, const struct jitscope_site_value *entry) {
    size_t record = entry->site >> JITSCOPE_SITE_NUMBER_BITS;
    uint32_t index = jitscope_site_index(entry->site);
    for (unsigned kind = 0; kind < jitscope_site_kind(entry->site); kind++)
        index += jitscope_raw_image_site_count(image, record, kind);
    __llvm_profile_instrument_target_value(
        entry->value, (void *)(image->records.data + record * image->layout.size), index, entry->count);
}

/* Returns 1 unless the profile is this module's. */
static int take_buffer(const char *profile, uint64_t size, bool merge) {
    struct jitscope_sections sections;
    if (!jitscope_sections_find(&sections) || size == 0)
        return 1;
    const struct jitscope_raw_image *image = &sections.image;
    struct jitscope_sum sum;
    bool matches = jitscope_sum_start_empty(image, &sum) == 0 && jitscope_sum_add(&sum, profile, size) == 0;
    bool merges = matches && merge && jitscope_raw_image_can_be_added(image);
    if (merges) {
        jitscope_raw_image_add_counts(&sum.image, (uint8_t *)image->counters.data,
                                      (uint8_t *)image->bitmap.data);
        for (size_t i = 0; i < sum.site_values.count; i++)
            count_value(image, &sum.site_values.items[i]);
    }
    jitscope_sum_free(&sum);
    return merge ? !merges : !matches;
}

int __llvm_profile_check_compatibility(const char *profile, uint64_t size) {
    return take_buffer(profile, size, false);
}

int __llvm_profile_merge_from_buffer(const char *profile, uint64_t size) {
    return take_buffer(profile, size, true);
}

/* ---- Sections ---- */

/* The result's binary ids are not valid. */
static struct jitscope_raw_image own_image(void) {
    struct jitscope_sections sections;
    jitscope_sections_find(&sections);
    sections.image.binary_ids.data = NULL;
    return sections.image;
}

#define DEFINE_BOUNDS(name, section)                                                                         \
    const void *__llvm_profile_begin_##name(void) {                                                          \
        return own_image().section.data;                                                                     \
    }                                                                                                        \
    const void *__llvm_profile_end_##name(void) {                                                            \
        struct jitscope_raw_section span = own_image().section;                                              \
        return span.size ? span.data + span.size : span.data;                                                \
    }

DEFINE_BOUNDS(data, records)
DEFINE_BOUNDS(counters, counters)
DEFINE_BOUNDS(bitmap, bitmap)
DEFINE_BOUNDS(names, names)

uint64_t __llvm_profile_get_magic(void) {
    return JITSCOPE_PROFRAW_MAGIC_64;
}

uint64_t __llvm_profile_get_version(void) {
    return own_image().version_word;
}

size_t __llvm_profile_counter_entry_size(void) {
    return jitscope_profraw_counter_size(own_image().version_word);
}

uint8_t __llvm_profile_get_num_padding_bytes(uint64_t size) {
    return jitscope_profraw_padding(size);
}

uint64_t __llvm_profile_get_counters_size(const char *begin, const char *end) {
    return end - begin;
}

uint64_t __llvm_profile_get_num_counters(const char *begin, const char *end) {
    return (end - begin) / __llvm_profile_counter_entry_size();
}

uint64_t __llvm_profile_get_data_size(const void *begin, const void *end) {
    return (const char *)end - (const char *)begin;
}

uint64_t __llvm_profile_get_num_data(const void *begin, const void *end) {
    return __llvm_profile_get_data_size(begin, end) / own_image().layout.size;
}
