/* Writing a snapshot as an indexed or a text profile. `jitscope profdata show` needs these two parts of it as
 * well. */
#ifndef JITSCOPE_PGO_PROFILE_OUTPUT_H
#define JITSCOPE_PGO_PROFILE_OUTPUT_H

#include "pgo/profile/profile.h"

/* Returns the name with a hash, or NULL; in the form that the text writer takes. */
const char *jitscope_profile_name_of(void *profile, uint64_t hash);

/* Gives the binary ids in order, as an array of `binary_ids.list.count` to be freed; NULL when memory runs
 * out. */
struct jitscope_string *jitscope_profile_sorted_ids(const struct jitscope_profile *profile);

#endif
