/* What a command checks before it replaces a file, so that a slip in its command line loses nothing. */
#ifndef JITSCOPE_FORMAT_FILE_GUARD_H
#define JITSCOPE_FORMAT_FILE_GUARD_H

#include "base/error.h"

/* Files that take a run or a build to make again, told by their contents. Each is a bit, to make sets. */
enum jitscope_file_kind {
    JITSCOPE_FILE_OTHER = 0, /* also one that is missing, empty, or no ordinary file */
    JITSCOPE_FILE_RECORDING = 1 << 0,
    JITSCOPE_FILE_PERF_DATA = 1 << 1,
    JITSCOPE_FILE_JITDUMP = 1 << 2,
    JITSCOPE_FILE_RAW_PROFILE = 1 << 3, /* also a live one */
    JITSCOPE_FILE_INDEXED_PROFILE = 1 << 4,
    JITSCOPE_FILE_TEXT_PROFILE = 1 << 5,
    JITSCOPE_FILE_LIGHTWEIGHT_MAP = 1 << 6,
    JITSCOPE_FILE_LIGHTWEIGHT_DUMP = 1 << 7,
    JITSCOPE_FILE_FOREIGN_PROFILE = 1 << 8, /* MemProf, contextual or gcov */
    JITSCOPE_FILE_SAMPLE_PROFILE = 1 << 9,
    JITSCOPE_FILE_TEXT_SAMPLE_PROFILE = 1 << 10,
    JITSCOPE_FILE_ELF = 1 << 11,
    JITSCOPE_FILE_UNREADABLE = 1 << 12, /* and so might be any of these */
};

/* Follows links. */
enum jitscope_file_kind jitscope_file_kind_of(const char *path);

/* Fails with -EEXIST if `output` is a file of a kind that is not in the set `replaceable`. "-" passes. */
int jitscope_output_check_kind(const char *output, unsigned replaceable, struct jitscope_error *error);

/* Fails with -EEXIST if the two are one ordinary file, under whatever names. "-" is the standard output for
   the one, and the standard input for the other. */
int jitscope_output_check_input(const char *output, const char *input, struct jitscope_error *error);

#endif
