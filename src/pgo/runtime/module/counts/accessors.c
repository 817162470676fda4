/* The calls that tell a program where its sections are, and how they are laid out. */
#include "pgo/runtime/module/counts/interface.h"
#include "pgo/runtime/module/counts/sections.h"

#define DEFINE_BOUNDS(name, section)                                                                         \
    const void *__llvm_profile_begin_##name(void) {                                                          \
        struct jitscope_sections sections;                                                                   \
        jitscope_sections_find(&sections);                                                                   \
        return sections.section.data;                                                                        \
    }                                                                                                        \
    const void *__llvm_profile_end_##name(void) {                                                            \
        struct jitscope_sections sections;                                                                   \
        jitscope_sections_find(&sections);                                                                   \
        return (const void *)((uintptr_t)sections.section.data + sections.section.size);                     \
    }

DEFINE_BOUNDS(data, image.records)
DEFINE_BOUNDS(counters, image.counters)
DEFINE_BOUNDS(bitmap, image.bitmap)
DEFINE_BOUNDS(names, image.names)
DEFINE_BOUNDS(vtables, image.vtables)
DEFINE_BOUNDS(vtabnames, image.vtable_names)
DEFINE_BOUNDS(vnodes, nodes)

uint64_t __llvm_profile_get_magic(void) {
    return JITSCOPE_PROFRAW_MAGIC_64;
}

uint64_t __llvm_profile_get_version(void) {
    return jitscope_sections_version();
}

size_t __llvm_profile_counter_entry_size(void) {
    return jitscope_profraw_counter_size(jitscope_sections_version());
}

#define DEFINE_COUNT(name, item_size)                                                                        \
    uint64_t __llvm_profile_get_##name(const void *begin, const void *end) {                                 \
        return jitscope_section_between(begin, end).size / (item_size);                                      \
    }

DEFINE_COUNT(num_data, jitscope_sections_layout().size)
DEFINE_COUNT(data_size, 1)
DEFINE_COUNT(num_counters, __llvm_profile_counter_entry_size())
DEFINE_COUNT(counters_size, 1)
DEFINE_COUNT(num_bitmap_bytes, 1)
DEFINE_COUNT(name_size, 1)
DEFINE_COUNT(num_vtable, jitscope_profraw_vtable_record_size(sizeof(uint64_t)))
DEFINE_COUNT(vtable_section_size, 1)

uint8_t __llvm_profile_get_num_padding_bytes(uint64_t size) {
    return jitscope_profraw_padding(size);
}

int __llvm_profile_get_padding_sizes_for_counters(uint64_t records_size, uint64_t counters_size,
                                                  uint64_t bitmap_size, uint64_t names_size,
                                                  uint64_t vtables_size, uint64_t vtable_names_size,
                                                  uint64_t *before_counters, uint64_t *after_counters,
                                                  uint64_t *after_bitmap, uint64_t *after_names,
                                                  uint64_t *after_vtables, uint64_t *after_vtable_names) {
    *before_counters = jitscope_profraw_padding(records_size);
    *after_counters = jitscope_profraw_padding(counters_size);
    *after_bitmap = jitscope_profraw_padding(bitmap_size);
    *after_names = jitscope_profraw_padding(names_size);
    if (after_vtables)
        *after_vtables = jitscope_profraw_padding(vtables_size);
    if (after_vtable_names)
        *after_vtable_names = jitscope_profraw_padding(vtable_names_size);
    return 0;
}

const void *__llvm_profile_iterate_data(const void *record) {
    return (const char *)record + jitscope_sections_layout().size;
}

void *__llvm_get_function_addr(const void *record) {
    return *(void *const *)((const char *)record + jitscope_sections_layout().function);
}

void __llvm_profile_set_num_value_sites(void *record, uint32_t kind, uint16_t count) {
    struct jitscope_profraw_record_layout layout = jitscope_sections_layout();
    if (kind < layout.value_kinds)
        ((uint16_t *)((char *)record + layout.site_counts))[kind] = count;
}
