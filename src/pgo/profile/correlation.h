/* Joining counters to the records that stayed in their binary. */
#ifndef JITSCOPE_PGO_PROFILE_CORRELATION_H
#define JITSCOPE_PGO_PROFILE_CORRELATION_H

#include "pgo/profile/input.h"

/* Gives a module that has only counters the records and names that stayed in its binary.
 * Returns 0, or -ESRCH if no binary that was named or found fits it. */
int jitscope_input_correlate(struct jitscope_profile_input *input, struct jitscope_profraw_module *module);

#endif
