/* From what the user typed to functions and threads. A failure says what could have been meant. */
#ifndef JITSCOPE_PROFILER_REPORT_LOOKUP_H
#define JITSCOPE_PROFILER_REPORT_LOOKUP_H

#include <stdio.h>

#include "profiler/store/recording.h"

/* Marks the functions whose names hold `part`, in any letter case. */
int jitscope_lookup_name_part(const struct jitscope_recording *recording, const char *part,
                              struct jitscope_error *error, bool *chosen);

/* Marks the threads with this id or name. */
int jitscope_lookup_threads(const struct jitscope_recording *recording, const char *word,
                            struct jitscope_error *error, bool *chosen);

/* Finds the one function that NAME or NAME@PLACE means. NAME is a whole name, a symbol as the JIT reported
 * it, or a name without its scope and parameters. PLACE is the end of a module, of a file or of FILE:LINE.
 *
 * Returns -ENOENT with the nearest names in `error`, or -ENOTUNIQ, after which jitscope_lookup_list_matches
 * shows the choice. */
int jitscope_lookup_function(const struct jitscope_recording *recording, const char *query,
                             struct jitscope_error *error, uint32_t *function_out);
void jitscope_lookup_list_matches(const struct jitscope_recording *recording, const char *query,
                                  FILE *stream);

#endif
