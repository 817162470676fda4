/* The functions of the running kernel and of its modules, from /proc/kallsyms. */
#ifndef JITSCOPE_PROFILER_SYMBOLS_KERNEL_SYMBOLS_H
#define JITSCOPE_PROFILER_SYMBOLS_KERNEL_SYMBOLS_H

#include "base/array.h"
#include "base/buffer.h"

struct jitscope_kernel_symbol {
    uint64_t address;
    const char *name;
    const char *module; /* as perf names it */
};

struct jitscope_kernel_symbols {
    JITSCOPE_ARRAY(struct jitscope_kernel_symbol) list; /* by address */
    struct jitscope_buffer text;                        /* which the names point into */
};

/* There are none if the kernel hides their addresses from this user. */
struct jitscope_kernel_symbols jitscope_kernel_symbols_read(void);
void jitscope_kernel_symbols_free(struct jitscope_kernel_symbols *symbols);

/* The function that holds an address, or NULL. */
const struct jitscope_kernel_symbol *
jitscope_kernel_symbols_find(const struct jitscope_kernel_symbols *symbols, uint64_t address);

#endif
