/* A profile has one of three layouts: an entry for each calling context, inlinees nested in their callers, or
 * flat. These convert between them, and shrink the first. */
#ifndef JITSCOPE_PGO_SAMPLE_RESHAPE_H
#define JITSCOPE_PGO_SAMPLE_RESHAPE_H

#include "pgo/sample/profile.h"

/* Adds up the contexts of each function. With no contexts, makes each inlinee a call to a function of its
 * own.
 */
void jitscope_sample_flatten(struct jitscope_sample_profile *profile);

/* Makes each context an inlinee of its caller's, or if that has no entry, part of its function's base
 * profile. With `copy_to_base` it becomes both. */
void jitscope_sample_nest(struct jitscope_sample_profile *profile, bool copy_to_base);

struct jitscope_sample_trimming {
    uint64_t cold_below; /* a context's total */
    bool merge;          /* add up the cold contexts whose last `kept_frames`, 1 or more, are the same */
    uint64_t kept_frames;
    bool drop; /* those that are still cold */
};

void jitscope_sample_trim(struct jitscope_sample_profile *profile,
                          const struct jitscope_sample_trimming *trimming);

/* Drops the outermost functions that `keeps` rejects. */
void jitscope_sample_filter(struct jitscope_sample_profile *profile,
                            bool (*keeps)(void *context, const struct jitscope_sample_function *function),
                            void *context);

#endif
