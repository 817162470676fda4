/* What compilers and programs expect of compiler-rt's profile runtime. The names and types are LLVM's.
 *
 * All are hidden: each executable and shared library has its own, and they concern that module alone.
 */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_INTERFACE_H
#define JITSCOPE_PGO_RUNTIME_MODULE_INTERFACE_H

#include <stdint.h>
#include <stdio.h>

/* The compiler's driver asks the linker for this, which brings in the rest. */
extern int __llvm_profile_runtime;

/* Instrumented code calls these. */
void __llvm_profile_instrument_target(uint64_t value, void *record, uint32_t index);
void __llvm_profile_instrument_target_value(uint64_t value, void *record, uint32_t index, uint64_t count);
void __llvm_profile_instrument_memop(uint64_t size, void *record, uint32_t index);
void __llvm_profile_set_timestamp(uint64_t *timestamp);

/* Files. Those that return an int give 0 on success. */
void __llvm_profile_initialize(void);
void __llvm_profile_initialize_file(void);
int __llvm_profile_register_write_file_atexit(void);
void __llvm_profile_set_filename(const char *pattern);
const char *__llvm_profile_get_filename(void);
const char *__llvm_profile_get_path_prefix(void);
int __llvm_profile_set_file_object(FILE *file, int merge);
void __llvm_profile_set_dir_mode(unsigned mode);
unsigned __llvm_profile_get_dir_mode(void);
int __llvm_profile_write_file(void);
int __llvm_profile_dump(void);
void __llvm_profile_set_dumped(void);
void __llvm_profile_reset_counters(void);
int __llvm_profile_is_continuous_mode_enabled(void);

/* Buffers. */
uint64_t __llvm_profile_get_size_for_buffer(void);
int __llvm_profile_write_buffer(char *buffer);
int __llvm_profile_check_compatibility(const char *profile, uint64_t size);
int __llvm_profile_merge_from_buffer(const char *profile, uint64_t size);

/* The module's sections. */
uint64_t __llvm_profile_get_magic(void);
uint64_t __llvm_profile_get_version(void);
size_t __llvm_profile_counter_entry_size(void);
uint8_t __llvm_profile_get_num_padding_bytes(uint64_t size);
uint64_t __llvm_profile_get_num_counters(const char *begin, const char *end);
uint64_t __llvm_profile_get_counters_size(const char *begin, const char *end);
uint64_t __llvm_profile_get_num_data(const void *begin, const void *end);
uint64_t __llvm_profile_get_data_size(const void *begin, const void *end);
const void *__llvm_profile_begin_data(void), *__llvm_profile_end_data(void);
const void *__llvm_profile_begin_counters(void), *__llvm_profile_end_counters(void);
const void *__llvm_profile_begin_bitmap(void), *__llvm_profile_end_bitmap(void);
const void *__llvm_profile_begin_names(void), *__llvm_profile_end_names(void);

#endif
