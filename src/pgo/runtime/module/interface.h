/* What compilers and programs expect of compiler-rt's profile runtime. The names and types are LLVM's.
 *
 * These are the calls that work on files. counts/interface.h has those that need no libc.
 */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_INTERFACE_H
#define JITSCOPE_PGO_RUNTIME_MODULE_INTERFACE_H

#include <stdio.h>

#include "pgo/runtime/module/counts/interface.h"

/* The compiler's driver asks the linker for this, which brings in the rest. */
extern int __llvm_profile_runtime;

/* Those that return an int give 0 on success. */
void __llvm_profile_initialize(void);
void __llvm_profile_initialize_file(void);
int __llvm_profile_register_write_file_atexit(void);
void __llvm_profile_set_filename(const char *pattern);
const char *__llvm_profile_get_filename(void);
const char *__llvm_profile_get_path_prefix(void);
int __llvm_profile_set_file_object(FILE *file, int merge);
void __llvm_profile_set_dir_mode(unsigned mode);
unsigned __llvm_profile_get_dir_mode(void);
void __llvm_profile_recursive_mkdir(char *path);
int __llvm_profile_write_file(void);
int __llvm_profile_dump(void);
int __llvm_write_custom_profile(const char *name, const void *records, const void *records_end,
                                const void *counters, const void *counters_end, const void *names,
                                const void *names_end, const uint64_t *version_word);

#endif
