/* Continuous mode: a module's counters and values live in its profile file while it runs. */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_CONTINUOUS_H
#define JITSCOPE_PGO_RUNTIME_MODULE_CONTINUOUS_H

#include <stdio.h>

#include "pgo/runtime/module/counts/sections.h"
#include "pgo/runtime/store.h"

/* Whether the module's code was built to count elsewhere than in its sections. */
bool jitscope_continuous_is_possible(const struct jitscope_raw_image *image);

/* The rest need signals to be blocked, and return 0 or a negative errno. If starting fails, the module goes
 * on counting in memory. */

/* Adds the module's profile to the end of the file, and counts there. */
int jitscope_continuous_start(const struct jitscope_raw_image *image, const char *path,
                              struct jitscope_cell_store *store, struct jitscope_live_file *file);

/* For a module without value sites: counts in the one profile that all processes share in a %m file. */
int jitscope_continuous_share(const struct jitscope_raw_image *image, const char *path);

/* Likewise, in a file that the program has opened. */
int jitscope_continuous_share_open(const struct jitscope_raw_image *image, FILE *file,
                                   bool adds_counts_so_far);

/* The last process and module to finish turns the file into a standard one or, given a `pool`, merges it into
 * that and removes it. After a failure the live file still has the run. */
int jitscope_continuous_finish(const struct jitscope_raw_image *image, struct jitscope_live_file *file,
                               const char *pool);

#endif
