/* GDB finds one list in each loaded file, by two fixed names that every other JIT defines too.
 *
 * The shared library exports them under a version that is not the default. They then survive `strip`, and
 * nobody else binds to them, which would hide that JIT's code. The static library makes them weak and hidden,
 * so that a JIT linked into the same file shares its own list with us.
 */
#include "agent/sinks/gdb_list.h"

#include <stdatomic.h>
#include <stddef.h>

enum { INTERFACE_VERSION = 1 };
enum action { ACTION_ADD = 1, ACTION_REMOVE = 2 };

struct descriptor {
    uint32_t version;
    uint32_t action;
    struct jitscope_gdb_entry *changed, *first;
};

#ifdef JITSCOPE_VERSIONED_GDB_SYMBOLS
#define GDB_SYMBOL(name)
__asm__(".symver jitscope_gdb_descriptor, __jit_debug_descriptor@JITSCOPE_GDB\n"
        ".symver jitscope_gdb_notify, __jit_debug_register_code@JITSCOPE_GDB");
#else
#define GDB_SYMBOL(name) __asm__(name) __attribute__((weak, visibility("hidden")))
#endif

struct descriptor jitscope_gdb_descriptor GDB_SYMBOL("__jit_debug_descriptor") = {
    .version = INTERFACE_VERSION};
void jitscope_gdb_notify(void) GDB_SYMBOL("__jit_debug_register_code");

/* The debugger keeps a breakpoint here. */
__attribute__((noinline)) void jitscope_gdb_notify(void) {
    __asm__ volatile("" ::: "memory");
}

static void announce(enum action action, struct jitscope_gdb_entry *entry) {
    jitscope_gdb_descriptor.action = action;
    jitscope_gdb_descriptor.changed = entry;
    jitscope_gdb_notify();
}

void jitscope_gdb_list_add(struct jitscope_gdb_entry *entry) {
    entry->previous = NULL;
    entry->next = jitscope_gdb_descriptor.first;
    /* A debugger may attach, and walk the list, between any two instructions. */
    atomic_signal_fence(memory_order_release);
    if (entry->next)
        entry->next->previous = entry;
    jitscope_gdb_descriptor.first = entry;
    announce(ACTION_ADD, entry);
}

void jitscope_gdb_list_remove(struct jitscope_gdb_entry *entry) {
    if (entry->next)
        entry->next->previous = entry->previous;
    if (entry->previous)
        entry->previous->next = entry->next;
    else
        jitscope_gdb_descriptor.first = entry->next;
    announce(ACTION_REMOVE, entry);
}
