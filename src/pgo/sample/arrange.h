/* The order in which people and files want a profile: the hottest functions and call targets first, and
 * otherwise by name. */
#ifndef JITSCOPE_PGO_SAMPLE_ARRANGE_H
#define JITSCOPE_PGO_SAMPLE_ARRANGE_H

#include "pgo/sample/profile.h"

struct jitscope_sample_arrangement {
    const struct jitscope_sample_profile *profile;
    uint32_t *names; /* the numbers of all that the table has, in order */
    uint32_t *ranks; /* the index in `names` of each number */
};

/* Reorders the profile, which can then only be read and freed. */
struct jitscope_sample_arrangement jitscope_sample_arrange(struct jitscope_sample_profile *profile);
void jitscope_sample_arrangement_free(struct jitscope_sample_arrangement *arrangement);

/* Orders outermost functions so that each context comes right before those that it leads to. */
int jitscope_sample_context_compare(const struct jitscope_sample_arrangement *arrangement,
                                    const struct jitscope_sample_function *a,
                                    const struct jitscope_sample_function *b);

/* Returns the numbers of the strings in the order of their bytes, as an array to be freed. */
uint32_t *jitscope_sample_sort_strings(const struct jitscope_strings *strings);

#endif
