/* llvm-profdata's words for what is wrong with a sample profile. Scripts search for them, so messages start
 * with them. */
#ifndef JITSCOPE_PGO_SAMPLE_FAULTS_H
#define JITSCOPE_PGO_SAMPLE_FAULTS_H

#include <errno.h>
#include <stddef.h>

#include "base/error.h"

#define JITSCOPE_SAMPLE_UNRECOGNIZED "Unrecognized sample profile encoding format"
#define JITSCOPE_SAMPLE_UNSUPPORTED "Unsupported sample profile format version"
#define JITSCOPE_SAMPLE_TRUNCATED "Truncated profile data"
#define JITSCOPE_SAMPLE_MALFORMED "Malformed sample profile data"
#define JITSCOPE_SAMPLE_BAD_NAME "Truncated function name table"
#define JITSCOPE_SAMPLE_BAD_LINE "Illegal line offset in sample profile data"
#define JITSCOPE_SAMPLE_BAD_COMPRESSION "Uncompress failure"

/* Returns -EBADMSG. `format` is a literal. */
#define JITSCOPE_SAMPLE_FAIL(error, fault, offset, format, ...)                                              \
    jitscope_error_set(error, -EBADMSG, "%s: offset %zu: " format, fault, (size_t)(offset), ##__VA_ARGS__)

#endif
