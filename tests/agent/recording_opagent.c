/* A libopagent that prints each call as JSON. Writes fail if STAND_IN_FAILS is set. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct debug_line_info {
    unsigned long vma;
    unsigned lineno;
    const char *filename;
};

void *op_open_agent(void) {
    printf("{\"call\": \"open\", \"by\": %d}\n", getpid());
    return stdout;
}

int op_close_agent(void *agent) {
    fprintf(agent, "{\"call\": \"close\", \"by\": %d}\n", getpid());
    return 0;
}

int op_write_native_code(void *agent, const char *name, uint64_t address, const void *code, unsigned size) {
    if (getenv("STAND_IN_FAILS")) {
        errno = ENOSPC;
        return -1;
    }
    fprintf(agent,
            "{\"call\": \"load\", \"name\": \"%s\", \"address\": %" PRIu64 ", \"code\": %zu, \"size\": %u}\n",
            name, address, (size_t)code, size);
    return 0;
}

int op_write_debug_line_info(void *agent, const void *code, size_t count,
                             const struct debug_line_info *rows) {
    fprintf(agent, "{\"call\": \"lines\", \"address\": %zu, \"rows\": [", (size_t)code);
    for (size_t i = 0; i < count; i++)
        fprintf(agent, "%s[%lu, \"%s\", %u]", i ? ", " : "", rows[i].vma, rows[i].filename, rows[i].lineno);
    fputs("]}\n", agent);
    return 0;
}

int op_unload_native_code(void *agent, uint64_t address) {
    fprintf(agent, "{\"call\": \"unload\", \"address\": %" PRIu64 "}\n", address);
    return 0;
}
