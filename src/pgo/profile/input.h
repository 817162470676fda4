/* One input on its way into a profile. Its reader checks all of it, asks for it to be admitted, and only then
 * adds anything, so that a bad input is never half merged. */
#ifndef JITSCOPE_PGO_PROFILE_INPUT_H
#define JITSCOPE_PGO_PROFILE_INPUT_H

#include "pgo/profile/state.h"

struct jitscope_profile_input {
    struct jitscope_profile *profile;
    const char *label;
    uint64_t weight;
    struct jitscope_origin origin; /* set on admission */
    struct jitscope_error error;
};

/* These fail as jitscope_profile_add_bytes() does, with no label in the message. */
int jitscope_input_add_raw(struct jitscope_profile_input *input, struct jitscope_reader file);
int jitscope_input_add_indexed(struct jitscope_profile_input *input, struct jitscope_reader file);
int jitscope_input_add_text(struct jitscope_profile_input *input, struct jitscope_reader file);
int jitscope_input_add_live(struct jitscope_profile_input *input, struct jitscope_reader file);
int jitscope_input_add_map(struct jitscope_profile_input *input, struct jitscope_reader file);
int jitscope_input_add_dump(struct jitscope_profile_input *input, struct jitscope_reader file);

/* Returns 0, -EINVAL if the input cannot be mixed with earlier ones, or -ENOMEM. */
int jitscope_input_admit(struct jitscope_profile_input *input, const struct jitscope_traits *traits);

/* These return 0 or -ENOMEM. */
int jitscope_input_add_draft(struct jitscope_profile_input *input, const struct jitscope_profrecord *draft,
                             uint64_t likely_name_hash);
int jitscope_input_add_binary_ids(struct jitscope_profile_input *input, struct jitscope_reader ids);
int jitscope_input_add_trace(struct jitscope_profile_input *input, struct jitscope_proftrace trace);
void jitscope_input_count_traces(struct jitscope_profile_input *input, uint64_t seen);

/* Gives a module that has only counters the records and names that stayed in its binary.
 * Returns 0, or -ESRCH if no binary that was named fits it. */
int jitscope_input_correlate(struct jitscope_profile_input *input, struct jitscope_profraw_module *module);

#endif
