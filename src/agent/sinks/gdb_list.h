/* The list of symbol files that a debugger reads from our memory: see "JIT Interface" in GDB's manual. */
#ifndef JITSCOPE_AGENT_SINKS_GDB_LIST_H
#define JITSCOPE_AGENT_SINKS_GDB_LIST_H

#include <stdint.h>

struct jitscope_gdb_entry {
    struct jitscope_gdb_entry *next, *previous;
    void *file;
    uint64_t size;
};

void jitscope_gdb_list_add(struct jitscope_gdb_entry *entry);
void jitscope_gdb_list_remove(struct jitscope_gdb_entry *entry);

#endif
