/* Applying a remapping to an instrumentation profile. It is done to the sum, so that a merge reads its inputs
 * as quickly with a remapping as without. */
#ifndef JITSCOPE_CLI_PROFDATA_RENAMING_H
#define JITSCOPE_CLI_PROFDATA_RENAMING_H

#include "cli/profdata/remapping.h"
#include "pgo/profile/profile.h"

/* Copies `source` into the empty `target`, with the new names for functions, for the targets of calls, for
 * vtables and in traces. Functions that end up with one name and hash are added up. */
void jitscope_renaming_copy(const struct jitscope_remapping *remapping, struct jitscope_profile *source,
                            struct jitscope_profile *target);

#endif
