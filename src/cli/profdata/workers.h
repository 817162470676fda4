/* Adding a list of files to a profile, on several threads. */
#ifndef JITSCOPE_CLI_PROFDATA_WORKERS_H
#define JITSCOPE_CLI_PROFDATA_WORKERS_H

#include "cli/profdata/skipping.h"
#include "jitscope/profile.h"

/* `threads` may be 0 for as many as pay, and `skipping` has been started. Returns 0, or an exit status after
 * a message. */
int jitscope_workers_add(struct jitscope_profile *profile, const struct jitscope_input_list *list,
                         size_t threads, struct jitscope_skipping *skipping);

#endif
