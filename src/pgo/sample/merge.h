/* Adding functions up. Counts saturate. Of two functions whose checksums differ, the first is kept. Either
 * event shows in `troubles`, from that function up to the root. */
#ifndef JITSCOPE_PGO_SAMPLE_MERGE_H
#define JITSCOPE_PGO_SAMPLE_MERGE_H

#include "base/error.h"
#include "pgo/sample/profile.h"

/* Uses up `source`. The sum keeps its own place, name and attributes. Returns the troubles of this addition.
 */
unsigned jitscope_sample_function_add(struct jitscope_sample_function *sum,
                                      struct jitscope_sample_function *source);

/* Sorts a function's own two arrays, adds up repeated items, and takes on its inlinees' troubles. */
void jitscope_sample_function_settle(struct jitscope_sample_function *function);

/* Multiplies all its counts. */
void jitscope_sample_function_scale(struct jitscope_sample_function *function, uint64_t weight);

/* Fails with -EINVAL if both have functions, and only one has contexts or probes. The message says that they
 * cannot be `verb`ed. */
int jitscope_sample_profiles_check(const struct jitscope_sample_profile *a,
                                   const struct jitscope_sample_profile *b, const char *verb,
                                   struct jitscope_error *error);

/* Empties `source`, which has passed that check and whose names are of the same kind. */
void jitscope_sample_profile_add(struct jitscope_sample_profile *sum, struct jitscope_sample_profile *source);

#endif
