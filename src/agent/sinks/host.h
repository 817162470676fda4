/* Living inside somebody else's process: its files, its limits and its libraries. */
#ifndef JITSCOPE_AGENT_SINKS_HOST_H
#define JITSCOPE_AGENT_SINKS_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* A descriptor that the host may close behind our back, as daemons do, and then reuse for a file of its own.
 */
struct jitscope_held_file {
    int fd; /* -1 for none */
    dev_t device;
    ino_t inode;
};

#define JITSCOPE_NO_FILE ((struct jitscope_held_file){.fd = -1})

/* Takes the result of a call such as open. Returns 0, or that call's failure. */
int jitscope_held_file_take(struct jitscope_held_file *file, int fd, struct stat *status_out);
void jitscope_held_file_close(struct jitscope_held_file *file);

/* Whether the descriptor is still that file. */
bool jitscope_held_file_check(const struct jitscope_held_file *file, struct stat *status_out);

/* Returns 0, or -EFBIG if growing a file to this size would raise SIGXFSZ. */
int jitscope_file_size_check(uint64_t size);

/* Reads the start of /proc/PROCESS/NAME as a string, which is empty on failure. */
void jitscope_proc_read(const char *process, const char *name, char *text, size_t size);

/* Starts fetching the memory that the next record will probably fill, which is never in the cache. */
static inline void jitscope_memory_prepare_write(const void *next, size_t size) {
    enum { CACHE_LINE = 64, MOST = 1024 };
    for (size_t offset = 0; offset < size + CACHE_LINE && offset < MOST; offset += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)next + offset), true);
}

/* ELF's number for the processor. */
uint16_t jitscope_host_machine(void);

/* Whether a library from dlopen is one of our collectors. They pass what they are told to libjitscope, so a
 * sink that reported to one would go round in a circle, or have everything counted twice. */
bool jitscope_library_is_collector(void *library);

#endif
