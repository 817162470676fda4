/* Other names for the functions, targets and vtables of a profile. Those that come to share one are added up.
 */
#ifndef JITSCOPE_PGO_SAMPLE_RENAME_H
#define JITSCOPE_PGO_SAMPLE_RENAME_H

#include "pgo/sample/profile.h"

/* `new_names` has a number for each number that the profile uses. */
void jitscope_sample_rename(struct jitscope_sample_profile *profile, const uint32_t *new_names);

/* If only one of the two has hashed names, hashes the other's, so that they can meet. */
void jitscope_sample_agree_on_names(struct jitscope_sample_profile *a, struct jitscope_sample_profile *b);

/* Returns the MD5 hash that each of these names has or is, as an array to be freed. */
uint64_t *jitscope_sample_name_hashes(const struct jitscope_sample_profile *profile, const uint32_t *names,
                                      size_t count);

/* The number by which the profile would know the function of this name, or 0. */
uint32_t jitscope_sample_name_find(const struct jitscope_sample_profile *profile, const char *text,
                                   size_t size);

/* The same, but gives it one if it has none. */
uint32_t jitscope_sample_name_take_in(const struct jitscope_sample_profile *profile, const char *text,
                                      size_t size);

#endif
