/* The two steps of counting a value that depend on the CPU: finding this thread's table, and, in increment.h,
 * adding to a count. These are in C, for a CPU that has no folder of its own and for ThreadSanitizer, which
 * cannot see into assembly.
 */
#ifndef JITSCOPE_PGO_RUNTIME_GENERIC_THREAD_TABLE_H
#define JITSCOPE_PGO_RUNTIME_GENERIC_THREAD_TABLE_H

#include "pgo/runtime/shards.h"

/* Where this thread's jitscope_thread_table is, from its thread pointer. */
static inline intptr_t jitscope_thread_table_offset(void) {
    return (intptr_t)&jitscope_thread_table - (intptr_t)__builtin_thread_pointer();
}

#endif
