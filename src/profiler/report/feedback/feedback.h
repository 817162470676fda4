/* Makes a sample profile of a recording, for `clang -fprofile-sample-use`. docs/sampled-pgo.md is its manual.
 *
 * A compiler wants to know how often each line ran, in each place where it was inlined. runs.h counts that
 * for instructions, from branch stacks or by estimate.h over the graph of block_graph.h. choice.h says which
 * code belongs in the profile, and rows.h takes its counts to lines, under the names of symbols.h. All comes
 * from the recording, which has the bytes and lines of each sampled function. */
#ifndef JITSCOPE_PROFILER_REPORT_FEEDBACK_FEEDBACK_H
#define JITSCOPE_PROFILER_REPORT_FEEDBACK_FEEDBACK_H

#include "base/buffer.h"
#include "profiler/report/selection.h"

/* Appends the profile as text. `binaries` are paths or file names; with none, it chooses. What the user
 * should know is added to the recording's notes. Fails if the profile would be of no use. */
int jitscope_feedback_write(struct jitscope_recording *recording, const struct jitscope_selection *selection,
                            jitscope_filter_words binaries, struct jitscope_error *error,
                            struct jitscope_buffer *output);

#endif
