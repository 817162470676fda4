/* An executable mapping of a profiled process. */
#ifndef JITSCOPE_PROFILER_MODEL_MAPPING_H
#define JITSCOPE_PROFILER_MODEL_MAPPING_H

#include <fnmatch.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/text.h"

/* One that mprotect touches is reported again. */
struct jitscope_mapping {
    uint64_t start;
    uint64_t size;
    uint64_t file_offset;
    dev_t device;
    ino_t inode;      /* 0 for anonymous memory, or if unknown */
    const char *path; /* as the process sees it; for anonymous memory, does not start with a single slash */
    /* If not NULL, a file to read in place of `path`, known to be the same; "" if there is no such file. */
    const char *stand_in;
    bool is_shared;

    /* Only /proc tells these. */
    uint64_t load_address;  /* of the file's start */
    bool is_anonymous_part; /* anonymous memory between two mappings of the file that is described */
};

static inline bool jitscope_mapping_has_file(const struct jitscope_mapping *mapping) {
    return mapping->path[0] == '/' && mapping->path[1] != '/';
}

/* A JIT announces its jitdump by mapping it. */
static inline bool jitscope_mapping_is_jitdump(const struct jitscope_mapping *mapping) {
    return fnmatch("jit-[0-9]*.dump*", jitscope_text_base_name(mapping->path), 0) == 0;
}

#endif
