/* Adding a list of files to a profile, on several threads. */
#ifndef JITSCOPE_CLI_PROFDATA_WORKERS_H
#define JITSCOPE_CLI_PROFDATA_WORKERS_H

#include "cli/profdata/input_list.h"
#include "jitscope/profile.h"

/* When bad files fail the merge. */
enum jitscope_failure_mode { JITSCOPE_FAIL_ON_ANY, JITSCOPE_FAIL_ON_ALL, JITSCOPE_FAIL_NEVER };

/* `threads` may be 0 for as many as pay. Returns 0, or an exit status after a message. */
int jitscope_workers_add(struct jitscope_profile *profile, const struct jitscope_input_list *list,
                         size_t threads, enum jitscope_failure_mode mode);

#endif
