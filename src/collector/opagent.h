/* OProfile's libopagent, version 1.0, as its opagent.h declares it. Failures are -1 with errno set. */
#ifndef JITSCOPE_COLLECTOR_OPAGENT_H
#define JITSCOPE_COLLECTOR_OPAGENT_H

#include <stddef.h>
#include <stdint.h>

struct jitscope_opagent_line {
    unsigned long address; /* where the line's code starts */
    unsigned line;
    const char *file;
};

int op_major_version(void);
int op_minor_version(void);
void *op_open_agent(void);
int op_close_agent(void *handle);

/* `code` is where the bytes that run at `address` can be read; it may be NULL. */
int op_write_native_code(void *handle, const char *name, uint64_t address, const void *code, unsigned size);

/* Follows the `op_write_native_code` that was given the same `code`. */
int op_write_debug_line_info(void *handle, const void *code, size_t count,
                             const struct jitscope_opagent_line *lines);
int op_unload_native_code(void *handle, uint64_t address);

#endif
