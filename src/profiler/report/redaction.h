/* Takes a program's run-time data out of a recording in memory, for outputs that are made to be sent on.
 *
 * Only texts change, and the bytes of regular expressions go. Indexes stay, so filters and comparisons are
 * made first, on the real names.
 */
#ifndef JITSCOPE_PROFILER_REPORT_REDACTION_H
#define JITSCOPE_PROFILER_REPORT_REDACTION_H

#include "profiler/store/recording.h"

/* Regular expressions are told apart by numbers, counted in `*pattern_count`: a hash would confirm a guess.
 */
void jitscope_redaction_apply(struct jitscope_recording *recording, unsigned *pattern_count);

/* The part of that which covers the command line, and the names of threads and processes. */
void jitscope_redaction_hide_arguments(struct jitscope_recording *recording);

/* Whether the compilation is a regular expression's, whose machine code spells the pattern. */
bool jitscope_redaction_withholds_code(const struct jitscope_compilation *compilation);

#endif
