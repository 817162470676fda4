/* What the kernel tells of a profiled process, which may be gone by the time we look. */
#ifndef JITSCOPE_PROFILER_PROCESS_PROCESS_H
#define JITSCOPE_PROFILER_PROCESS_PROCESS_H

#include <fnmatch.h>

#include "base/buffer.h"
#include "base/text.h"
#include "profiler/recorder/source.h"

/* Replaces `contents` with /proc/PID/NAME, followed by a NUL. Returns 0 or a negative errno. */
int jitscope_process_read(pid_t pid, const char *name, struct jitscope_buffer *contents);

/* Returns how many bytes it could read. If that is none of those asked for, errno says why. */
size_t jitscope_process_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size);

/* Brings `inner_pid` and `owner` up to date, if the process is still there. */
void jitscope_process_refresh(struct jitscope_process *process);

/* Opens a folder as the process sees it, for use with openat. Returns it, or a negative errno. */
int jitscope_process_open_folder(const struct jitscope_process *process, const char *path);

static inline bool jitscope_mapping_has_file(const struct jitscope_mapping *mapping) {
    return mapping->path[0] == '/' && mapping->path[1] != '/';
}

/* A JIT announces its jitdump by mapping it. */
static inline bool jitscope_mapping_is_jitdump(const struct jitscope_mapping *mapping) {
    return fnmatch("jit-[0-9]*.dump*", jitscope_text_base_name(mapping->path), 0) == 0;
}

#endif
