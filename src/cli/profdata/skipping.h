/* What a merge does about its bad files: --failure-mode and --max-skipped. */
#ifndef JITSCOPE_CLI_PROFDATA_SKIPPING_H
#define JITSCOPE_CLI_PROFDATA_SKIPPING_H

#include <stdatomic.h>

#include "cli/profdata/input_list.h"

/* When bad files fail the merge. */
enum jitscope_failure_mode { JITSCOPE_FAIL_ON_ANY, JITSCOPE_FAIL_ON_ALL, JITSCOPE_FAIL_NEVER };

/* Zero it, fill in what the user chose, and start it. */
struct jitscope_skipping {
    enum jitscope_failure_mode mode;
    const char *limit; /* "N" or "N%"; NULL for none */

    size_t file_count, most_skipped;
    atomic_size_t skipped;
    atomic_uint_least64_t skipped_bytes;
    atomic_bool stopped; /* the merge has failed, and no more files need be read */
};

/* Returns 0, or an exit status after a message. */
int jitscope_skipping_start(struct jitscope_skipping *skipping, size_t file_count);

/* Reports a file that could not be added, with the errno and the message of that. -EINVAL stands for a file
 * that is sound but cannot be mixed with the others, and is never skipped. Any thread may call. */
void jitscope_skipping_reject(struct jitscope_skipping *skipping, const struct jitscope_weighted_path *file,
                              int result, const char *message);

/* Returns 0 if the sum may be written, or an exit status after a message. */
int jitscope_skipping_conclude(const struct jitscope_skipping *skipping);

#endif
