/* A module's counts in memory, and the calls of compiler-rt's that need no file. The names are LLVM's.
 *
 * Kernels and firmware link this folder alone, so nothing in it may need libc, thread-local storage or a
 * constructor. threaded.c is the exception: it comes into a link only with the part that writes files, and
 * then takes the place of nodes.c (sites.h).
 *
 * All calls are hidden: each executable and shared library has its own, and they concern that module alone.
 */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_COUNTS_INTERFACE_H
#define JITSCOPE_PGO_RUNTIME_MODULE_COUNTS_INTERFACE_H

#include <stddef.h>
#include <stdint.h>

/* Instrumented code calls these. */
void __llvm_profile_instrument_target(uint64_t value, void *record, uint32_t index);
void __llvm_profile_instrument_target_value(uint64_t value, void *record, uint32_t index, uint64_t count);
void __llvm_profile_instrument_memop(uint64_t size, void *record, uint32_t index);
void __llvm_profile_set_timestamp(uint64_t *timestamp);

/* Switches. */
void __llvm_profile_reset_counters(void);
void __llvm_profile_set_dumped(void);
int __llvm_profile_is_continuous_mode_enabled(void);
void __llvm_profile_enable_continuous_mode(void);
void __llvm_profile_disable_continuous_mode(void);
void __llvm_profile_set_page_size(unsigned size);

/* Buffers. Those that return an int give 0 on success. */
uint64_t __llvm_profile_get_size_for_buffer(void);
int __llvm_profile_write_buffer(char *buffer);
uint64_t __llvm_profile_get_size_for_buffer_internal(const void *records, const void *records_end,
                                                     const void *counters, const void *counters_end,
                                                     const void *bitmap, const void *bitmap_end,
                                                     const void *names, const void *names_end,
                                                     const void *vtables, const void *vtables_end,
                                                     const void *vtable_names, const void *vtable_names_end);
int __llvm_profile_write_buffer_internal(char *buffer, const void *records, const void *records_end,
                                         const void *counters, const void *counters_end, const void *bitmap,
                                         const void *bitmap_end, const void *names, const void *names_end);
int __llvm_profile_check_compatibility(const char *profile, uint64_t size);
int __llvm_profile_merge_from_buffer(const char *profile, uint64_t size);
void lprofMergeValueProfData(const void *value_data, void *record);

/* The module's sections. */
const void *__llvm_profile_begin_data(void), *__llvm_profile_end_data(void);
const void *__llvm_profile_begin_counters(void), *__llvm_profile_end_counters(void);
const void *__llvm_profile_begin_bitmap(void), *__llvm_profile_end_bitmap(void);
const void *__llvm_profile_begin_names(void), *__llvm_profile_end_names(void);
const void *__llvm_profile_begin_vtables(void), *__llvm_profile_end_vtables(void);
const void *__llvm_profile_begin_vtabnames(void), *__llvm_profile_end_vtabnames(void);
const void *__llvm_profile_begin_vnodes(void), *__llvm_profile_end_vnodes(void);

/* What a program needs to write a profile from those sections itself. */
uint64_t __llvm_profile_get_magic(void);
uint64_t __llvm_profile_get_version(void);
size_t __llvm_profile_counter_entry_size(void);
uint64_t __llvm_profile_get_num_data(const void *begin, const void *end);
uint64_t __llvm_profile_get_data_size(const void *begin, const void *end);
uint64_t __llvm_profile_get_num_counters(const void *begin, const void *end);
uint64_t __llvm_profile_get_counters_size(const void *begin, const void *end);
uint64_t __llvm_profile_get_num_bitmap_bytes(const void *begin, const void *end);
uint64_t __llvm_profile_get_name_size(const void *begin, const void *end);
uint64_t __llvm_profile_get_num_vtable(const void *begin, const void *end);
uint64_t __llvm_profile_get_vtable_section_size(const void *begin, const void *end);
uint8_t __llvm_profile_get_num_padding_bytes(uint64_t size);
int __llvm_profile_get_padding_sizes_for_counters(uint64_t records_size, uint64_t counters_size,
                                                  uint64_t bitmap_size, uint64_t names_size,
                                                  uint64_t vtables_size, uint64_t vtable_names_size,
                                                  uint64_t *before_counters, uint64_t *after_counters,
                                                  uint64_t *after_bitmap, uint64_t *after_names,
                                                  uint64_t *after_vtables, uint64_t *after_vtable_names);

/* Records, whose layout differs between releases. */
const void *__llvm_profile_iterate_data(const void *record);
void *__llvm_get_function_addr(const void *record);
void __llvm_profile_set_num_value_sites(void *record, uint32_t kind, uint16_t count);

#endif
