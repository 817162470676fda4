/* usage: own_writer [WAY]
 * Counts a little, and then takes its profile out by a way other than the runtime's own. Needs raw
 * version 10. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE_BOUNDS(name) const char *__llvm_profile_begin_##name(void), *__llvm_profile_end_##name(void)
#define BOUNDS(name) __llvm_profile_begin_##name(), __llvm_profile_end_##name()

typedef uint64_t measure_fn(const char *begin, const char *end);

DECLARE_BOUNDS(data);
DECLARE_BOUNDS(counters);
DECLARE_BOUNDS(bitmap);
DECLARE_BOUNDS(names);
DECLARE_BOUNDS(vtables);
DECLARE_BOUNDS(vtabnames);
measure_fn __llvm_profile_get_num_data, __llvm_profile_get_data_size, __llvm_profile_get_num_counters,
    __llvm_profile_get_counters_size, __llvm_profile_get_num_bitmap_bytes, __llvm_profile_get_name_size,
    __llvm_profile_get_num_vtable, __llvm_profile_get_vtable_section_size;
uint64_t __llvm_profile_get_magic(void), __llvm_profile_get_version(void);
int __llvm_profile_get_padding_sizes_for_counters(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                                                  uint64_t *, uint64_t *, uint64_t *, uint64_t *, uint64_t *,
                                                  uint64_t *);
uint64_t __llvm_profile_get_size_for_buffer_internal(const char *, const char *, const char *, const char *,
                                                     const char *, const char *, const char *, const char *,
                                                     const char *, const char *, const char *, const char *);
int __llvm_profile_write_buffer_internal(char *, const char *, const char *, const char *, const char *,
                                         const char *, const char *, const char *, const char *);
int __llvm_write_custom_profile(const char *, const char *, const char *, const char *, const char *,
                                const char *, const char *, const uint64_t *);
const char *__llvm_profile_iterate_data(const char *record);
void *__llvm_get_function_addr(const char *record);
void __llvm_profile_set_num_value_sites(const char *record, uint32_t kind, uint16_t count);
void __llvm_profile_instrument_target(uint64_t value, const char *record, uint32_t index);
void lprofMergeValueProfData(const void *value_data, const char *record);

volatile int sink;

void step(int number) {
    if (number % 2 && number > 2)
        sink = number;
}

static void send(const char *begin, const char *end, uint64_t padding) {
    if (begin != end)
        fwrite(begin, 1, end - begin, stdout);
    while (padding--)
        putchar(0);
}

static int write_by_hand(void) {
    uint64_t before, after_counters, after_bitmap, after_names, after_vtables, after_vtable_names;
    uint64_t bitmap_size = __llvm_profile_get_num_bitmap_bytes(BOUNDS(bitmap)),
             names_size = __llvm_profile_get_name_size(BOUNDS(names)),
             vtable_names_size = __llvm_profile_get_name_size(BOUNDS(vtabnames));
    int result = __llvm_profile_get_padding_sizes_for_counters(
        __llvm_profile_get_data_size(BOUNDS(data)), __llvm_profile_get_counters_size(BOUNDS(counters)),
        bitmap_size, names_size, __llvm_profile_get_vtable_section_size(BOUNDS(vtables)), vtable_names_size,
        &before, &after_counters, &after_bitmap, &after_names, &after_vtables, &after_vtable_names);
    uintptr_t records = (uintptr_t)__llvm_profile_begin_data();
    const uint64_t header[] = {__llvm_profile_get_magic(),
                               __llvm_profile_get_version(),
                               0,
                               __llvm_profile_get_num_data(BOUNDS(data)),
                               before,
                               __llvm_profile_get_num_counters(BOUNDS(counters)),
                               after_counters,
                               bitmap_size,
                               after_bitmap,
                               names_size,
                               (uintptr_t)__llvm_profile_begin_counters() - records,
                               (uintptr_t)__llvm_profile_begin_bitmap() - records,
                               (uintptr_t)__llvm_profile_begin_names(),
                               __llvm_profile_get_num_vtable(BOUNDS(vtables)),
                               vtable_names_size,
                               2};
    fwrite(header, sizeof header, 1, stdout);
    send(BOUNDS(data), before);
    send(BOUNDS(counters), after_counters);
    send(BOUNDS(bitmap), after_bitmap);
    send(BOUNDS(names), after_names);
    send(BOUNDS(vtables), after_vtables);
    send(BOUNDS(vtabnames), after_vtable_names);
    return result;
}

static int write_given_sections(void) {
    uint64_t size = __llvm_profile_get_size_for_buffer_internal(
        BOUNDS(data), BOUNDS(counters), BOUNDS(bitmap), BOUNDS(names), BOUNDS(vtables), BOUNDS(vtabnames));
    char *buffer = malloc(size);
    int result = __llvm_profile_write_buffer_internal(buffer, BOUNDS(data), BOUNDS(counters), BOUNDS(bitmap),
                                                      BOUNDS(names));
    send(buffer, buffer + size, 0);
    free(buffer);
    return result;
}

/* Gives `step` two sites. The first sees it once, and the second gets 5 calls from value data. */
static int invent_sites(void) {
    const struct {
        uint32_t size, kind_count, kind, site_count;
        uint8_t value_counts[8];
        uint64_t value, count;
    } value_data = {sizeof value_data, 1, 0, 2, {0, 1}, (uintptr_t)step, 5};
    const char *record = __llvm_profile_begin_data();
    while (__llvm_get_function_addr(record) != (void *)(uintptr_t)step)
        if ((record = __llvm_profile_iterate_data(record)) >= __llvm_profile_end_data())
            return 1;
    __llvm_profile_set_num_value_sites(record, 0, 2);
    __llvm_profile_instrument_target((uintptr_t)step, record, 0);
    lprofMergeValueProfData(&value_data, record);
    return 0;
}

void (*volatile indirect_step)(int) = step;

int main(int argc, char **argv) {
    for (int i = 0; i < 6; i++)
        indirect_step(i);
    const char *way = argc > 1 ? argv[1] : "";
    if (strcmp(way, "by-hand") == 0)
        return write_by_hand();
    if (strcmp(way, "given-sections") == 0)
        return write_given_sections();
    if (strcmp(way, "device") == 0)
        return __llvm_write_custom_profile("gpu", BOUNDS(data), BOUNDS(counters), BOUNDS(names), NULL);
    return strcmp(way, "invented-sites") == 0 ? invent_sites() : 0;
}
