/* One input on its way into a profile. Its reader checks all of it, asks for it to be admitted, and only then
 * adds anything, so that a bad input is never half merged. */
#ifndef JITSCOPE_PGO_PROFILE_INPUT_H
#define JITSCOPE_PGO_PROFILE_INPUT_H

#include "pgo/profile/profile.h"

struct jitscope_profile_input {
    struct jitscope_profile *profile;
    const char *label;
    uint64_t weight;
    struct jitscope_origin origin; /* set on admission */
    struct jitscope_error error;
};

/* Returns 0, -EINVAL if the input cannot be mixed with earlier ones, or -ENOMEM. */
int jitscope_input_admit(struct jitscope_profile_input *input, const struct jitscope_traits *traits);

/* These return 0 or -ENOMEM. */
int jitscope_input_add_draft(struct jitscope_profile_input *input, const struct jitscope_profrecord *draft,
                             uint64_t likely_name_hash);
int jitscope_input_add_binary_ids(struct jitscope_profile_input *input, struct jitscope_reader ids);
int jitscope_input_add_trace(struct jitscope_profile_input *input, struct jitscope_proftrace trace);
void jitscope_input_count_traces(struct jitscope_profile_input *input, uint64_t seen);

#endif
