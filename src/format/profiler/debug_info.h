/* DWARF 4 for one function: its ranges, lines and inlined calls. */
#ifndef JITSCOPE_FORMAT_PROFILER_DEBUG_INFO_H
#define JITSCOPE_FORMAT_PROFILER_DEBUG_INFO_H

#include <jitscope/code.h>

#include "base/buffer.h"

/* The contents of .debug_abbrev and the rest. Zero it to start. */
struct jitscope_debug_info {
    struct jitscope_buffer abbrev, info, line, ranges;
};

/* Returns 0 or -ENOMEM. */
int jitscope_debug_info_write(struct jitscope_debug_info *sections, const struct jitscope_code *code);
void jitscope_debug_info_free(struct jitscope_debug_info *sections);

#endif
