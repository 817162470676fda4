/* The list of GDB's JIT interface, as seen from outside the process that keeps it. */
#ifndef JITSCOPE_FORMAT_PROFILER_GDB_INTERFACE_H
#define JITSCOPE_FORMAT_PROFILER_GDB_INTERFACE_H

#include <stdint.h>

/* __jit_debug_descriptor, in a 64-bit process. */
struct jitscope_gdb_descriptor {
    uint32_t version;
    uint32_t action;
    uint64_t relevant;
    uint64_t first;
};

struct jitscope_gdb_node {
    uint64_t next;
    uint64_t previous;
    uint64_t image;
    uint64_t size;
};

#endif
