#ifndef JITSCOPE_CLI_PROFDATA_UNKNOWN_TARGETS_H
#define JITSCOPE_CLI_PROFDATA_UNKNOWN_TARGETS_H

#include "pgo/profile/profile.h"

/* Warns if many of the snapshot's indirect calls have no known target, since no compiler can promote those.
 */
void jitscope_unknown_targets_warn(const struct jitscope_profile *profile);

#endif
