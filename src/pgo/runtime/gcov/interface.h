/* What `clang --coverage` expects of compiler-rt's profile runtime. The names and types are LLVM's.
 *
 * The compiler gives each source file a function that writes its counts and one that resets them. units.c
 * keeps those, and calls them at exit, at dlclose and on request. The first kind calls back into files.c.
 */
#ifndef JITSCOPE_PGO_RUNTIME_GCOV_INTERFACE_H
#define JITSCOPE_PGO_RUNTIME_GCOV_INTERFACE_H

#include <stdint.h>
#include <sys/types.h>

typedef void jitscope_gcov_fn(void);

/* These concern one executable or library. The compiler calls the last two around an exec. */
void llvm_gcov_init(jitscope_gcov_fn *write, jitscope_gcov_fn *reset);
void llvm_writeout_files(void);
void llvm_reset_counters(void);

/* These concern the process. The compiler calls the last in place of fork. */
void __gcov_dump(void);
void __gcov_reset(void);
pid_t __gcov_fork(void);

void llvm_gcda_start_file(const char *path, uint32_t version, uint32_t stamp);
void llvm_gcda_emit_function(uint32_t id, uint32_t checksum, uint32_t graph_checksum);
void llvm_gcda_emit_arcs(uint32_t count, const uint64_t *counts);
void llvm_gcda_summary_info(void);
void llvm_gcda_end_file(void);

#endif
