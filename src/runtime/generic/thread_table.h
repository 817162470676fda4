#ifndef JITSCOPE_RUNTIME_THREAD_TABLE_H
#define JITSCOPE_RUNTIME_THREAD_TABLE_H

#include "runtime/lanes.h"

/* Where this thread's jitscope_thread_table is, from its thread pointer. */
static inline intptr_t jitscope_thread_table_offset(void) {
    return (intptr_t)&jitscope_thread_table - (intptr_t)__builtin_thread_pointer();
}

#endif
