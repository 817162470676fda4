/* Messages for the caller's log. */
#ifndef JITSCOPE_PGO_PROFILE_LOG_H
#define JITSCOPE_PGO_PROFILE_LOG_H

#include "pgo/profile/profile.h"

__attribute__((format(printf, 2, 3))) void jitscope_profile_warn(const struct jitscope_profile *profile,
                                                                 const char *format, ...);

/* Sends the message of a failure, and returns `result`. */
int jitscope_profile_report(const struct jitscope_profile_options *options, int result,
                            const struct jitscope_error *error);

#endif
