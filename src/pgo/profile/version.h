/* Choosing the version of an indexed profile. */
#ifndef JITSCOPE_PGO_PROFILE_VERSION_H
#define JITSCOPE_PGO_PROFILE_VERSION_H

#include "pgo/profile/profile.h"

enum { JITSCOPE_OLDEST_LLVM = 9 };

/* Gives the indexed version that the options ask for, or 0. Returns 0 or -EINVAL. */
int jitscope_version_requested(const struct jitscope_profile_write_options *options,
                               struct jitscope_error *error, unsigned *version_out);

/* Says what the snapshot would lose in an indexed version, or returns NULL. */
const char *jitscope_version_loss(const struct jitscope_profile *profile, unsigned version);

struct jitscope_version_choice {
    unsigned version;
    bool hash_variants;
};

/* Chooses the indexed version to write, and warns if it is a guess or changes the profile's meaning.
 * Returns 0 or -EINVAL. */
int jitscope_version_choose(const struct jitscope_profile *profile,
                            const struct jitscope_profile_write_options *options,
                            struct jitscope_error *error, struct jitscope_version_choice *choice_out);

#endif
