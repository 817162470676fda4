/* Records that share a name and a hash, but not their numbers of counters, bitmap bytes or sites. */
#ifndef JITSCOPE_PGO_PROFILE_MISMATCH_H
#define JITSCOPE_PGO_PROFILE_MISMATCH_H

#include "pgo/profile/profile.h"

/* Makes one sum of several that share a name and a hash, in the snapshot's arena, and warns if they disagree.
 * Returns NULL when memory runs out. */
struct jitscope_function_sum *jitscope_mismatch_resolve(struct jitscope_profile *profile,
                                                        struct jitscope_function_sum **variants,
                                                        size_t count);

#endif
