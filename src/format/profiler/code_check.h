/* Whether a description whose place is given as `ranges` keeps the rules of <jitscope/code.h>. */
#ifndef JITSCOPE_FORMAT_PROFILER_CODE_CHECK_H
#define JITSCOPE_FORMAT_PROFILER_CODE_CHECK_H

#include <jitscope/code.h>

#include "base/error.h"

enum {
    JITSCOPE_CODE_SIZE_LIMIT = 1 << 28, /* of all ranges together, and of the unwind data */
    JITSCOPE_CODE_RANGE_LIMIT = 1 << 14,
    JITSCOPE_CODE_ROW_LIMIT = 1 << 22, /* of line rows, and of inlined calls */
    JITSCOPE_CODE_DEPTH_LIMIT = 1 << 10,
};

/* Returns 0; -EINVAL or -E2BIG with a message; or -ENOMEM. */
int jitscope_code_check(const struct jitscope_code *code, struct jitscope_error *error);

#endif
