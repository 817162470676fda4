#include "pgo/runtime/module/counts/threaded.h"

#include "pgo/runtime/module/counts/interface.h"
#include "pgo/runtime/module/counts/sites.h"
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

void jitscope_module_sites_reset(const struct jitscope_sections *sections) {
    (void)sections;
    jitscope_cell_store_reset_values(&jitscope_module_store);
}

/* As with compiler-rt, a buffer holds no values: there is no limit to their number. */
uint64_t jitscope_module_sites_room(const struct jitscope_sections *sections) {
    (void)sections;
    return 0;
}

void jitscope_module_sites_write(const struct jitscope_sections *sections,
                                 struct jitscope_byte_stream *stream) {
    for (size_t record = 0; record < jitscope_raw_image_record_count(&sections->image); record++)
        jitscope_raw_image_write_values(&sections->image, record, NULL, 0, stream);
}
