/* Writing a module's profile to memory or through a callback, and adding one from memory to its counts. */
#include <errno.h>

#include "format/pgo/profraw_image.h"
#include "format/pgo/profraw_move.h"
#include "pgo/runtime/module/counts/interface.h"
#include "pgo/runtime/module/counts/sites.h"

/* ---- Writing ---- */

static int write_with_values(const struct jitscope_sections *sections, struct jitscope_byte_stream *stream) {
    jitscope_raw_image_write_sections(&sections->image, stream);
    jitscope_module_sites_write(sections, stream);
    return stream->result;
}

int jitscope_rt_write_sections(jitscope_rt_write_fn *write, void *context) {
    struct jitscope_sections sections;
    if (!jitscope_sections_find(&sections))
        return -ENOTSUP;
    return write_with_values(&sections, &(struct jitscope_byte_stream){write, context, 0});
}

static int copy_out(void *context, const void *bytes, size_t size) {
    typedef uint64_t __attribute__((aligned(1), may_alias)) word;
    char **next = context, *target = *next;
    const char *source = bytes;
    size_t done = 0;
    for (; done + sizeof(word) <= size; done += sizeof(word))
        *(word *)(target + done) = *(const word *)(source + done);
    for (; done < size; done++)
        target[done] = source[done];
    *next = target + size;
    return 0;
}

static uint64_t buffer_size(const struct jitscope_sections *sections) {
    return jitscope_raw_image_size(&sections->image) +
           jitscope_module_sites_room(sections) * JITSCOPE_PROFRAW_VALUE_SIZE;
}

uint64_t __llvm_profile_get_size_for_buffer(void) {
    struct jitscope_sections sections;
    return jitscope_sections_find(&sections) ? buffer_size(&sections) : 0;
}

/* The room that values do not need is filled with zeros, which readers skip. */
int __llvm_profile_write_buffer(char *buffer) {
    struct jitscope_sections sections;
    if (!jitscope_sections_find(&sections))
        return -1;
    char *next = buffer, *end = buffer + buffer_size(&sections);
    write_with_values(&sections, &(struct jitscope_byte_stream){copy_out, &next, 0});
    while (next < end)
        *next++ = 0;
    return 0;
}

/* The writer below is given no vtables, so they take no room. */
uint64_t __llvm_profile_get_size_for_buffer_internal(const void *records, const void *records_end,
                                                     const void *counters, const void *counters_end,
                                                     const void *bitmap, const void *bitmap_end,
                                                     const void *names, const void *names_end,
                                                     const void *vtables, const void *vtables_end,
                                                     const void *vtable_names, const void *vtable_names_end) {
    (void)vtables, (void)vtables_end, (void)vtable_names, (void)vtable_names_end;
    struct jitscope_sections sections;
    if (!jitscope_sections_find(&sections))
        return 0;
    jitscope_sections_replace(&sections, jitscope_section_between(records, records_end),
                              jitscope_section_between(counters, counters_end),
                              jitscope_section_between(bitmap, bitmap_end),
                              jitscope_section_between(names, names_end));
    return jitscope_raw_image_size(&sections.image);
}

int __llvm_profile_write_buffer_internal(char *buffer, const void *records, const void *records_end,
                                         const void *counters, const void *counters_end, const void *bitmap,
                                         const void *bitmap_end, const void *names, const void *names_end) {
    struct jitscope_sections sections;
    if (!jitscope_sections_find(&sections))
        return -1;
    jitscope_sections_replace(&sections, jitscope_section_between(records, records_end),
                              jitscope_section_between(counters, counters_end),
                              jitscope_section_between(bitmap, bitmap_end),
                              jitscope_section_between(names, names_end));
    return jitscope_raw_image_write(&sections.image, NULL, 0,
                                    &(struct jitscope_byte_stream){copy_out, &buffer, 0});
}

/* ---- Merging ---- */

struct value_merge {
    const struct jitscope_raw_image *image;
    const struct jitscope_raw_move *move; /* NULL for values of this run */
};

static void merge_site(void *context, uint64_t site, const struct jitscope_raw_value *values,
                       unsigned count) {
    const struct value_merge *merge = context;
    size_t record = jitscope_site_record(site);
    uint32_t index = jitscope_site_index(site);
    for (unsigned kind = 0; kind < jitscope_site_kind(site); kind++)
        index += jitscope_raw_image_site_count(merge->image, record, kind);
    void *address = (void *)(merge->image->records.data + record * merge->image->layout.size);
    for (const struct jitscope_raw_value *entry = values; entry < values + count; entry++) {
        uint64_t value = jitscope_raw_value_decode(site, entry->value);
        if (entry->count)
            __llvm_profile_instrument_target_value(
                merge->move ? jitscope_raw_move_value(merge->move, site, value) : value, address, index,
                entry->count);
    }
}

static void merge_run(const struct jitscope_raw_image *run, const struct jitscope_raw_image *own) {
    jitscope_raw_image_add_counts(run, (uint8_t *)own->counters.data, (uint8_t *)own->bitmap.data);
    struct jitscope_raw_move move;
    jitscope_raw_move_start(run, own, &move);
    jitscope_raw_image_visit_sites(run, merge_site, &(struct value_merge){own, &move});
}

/* Returns whether the bytes are one or more profiles of this module. */
static bool read_runs(const char *bytes, uint64_t size, const struct jitscope_raw_image *own, bool merges) {
    struct jitscope_reader reader = jitscope_reader_over(bytes, bytes ? size : 0);
    do {
        struct jitscope_raw_image run;
        if (!jitscope_raw_image_read(&reader, &run) || !jitscope_raw_image_matches(&run, own))
            return false;
        if (merges)
            merge_run(&run, own);
    } while (jitscope_reader_left(&reader));
    return true;
}

int __llvm_profile_check_compatibility(const char *profile, uint64_t size) {
    struct jitscope_sections sections;
    return !(jitscope_sections_find(&sections) && read_runs(profile, size, &sections.image, false));
}

/* All is checked first, so that a damaged buffer changes nothing. */
int __llvm_profile_merge_from_buffer(const char *profile, uint64_t size) {
    struct jitscope_sections sections;
    return !(jitscope_sections_find(&sections) && jitscope_raw_image_can_be_added(&sections.image) &&
             read_runs(profile, size, &sections.image, false) &&
             read_runs(profile, size, &sections.image, true));
}

/* Programs refer to this to make compiler-rt merge values. It adds one function's, which start with their
 * size. */
void lprofMergeValueProfData(const void *value_data, void *record) {
    struct jitscope_raw_image image = {.records.data = record};
    jitscope_raw_image_set_version(&image, jitscope_sections_version());
    struct jitscope_reader reader = jitscope_reader_over(value_data, *(const uint32_t *)value_data);
    jitscope_raw_values_read(&reader, &image, 0, merge_site, &(struct value_merge){&image, NULL});
}
