/* Sending calls to optimised code, and back. The caller holds the session's lock. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_ROUTES_H
#define JITSCOPE_PGO_LLVM_TIERS_ROUTES_H

#include "pgo/llvm/tiers/unit.h"

/* Gives the unit to its module, and switches over to it. */
void jitscope_routes_install(struct jitscope_unit *unit);

/* Has a unit's functions count again, with what they had counted faded. Its code stays, for whoever is in it.
 */
void jitscope_routes_retire(struct jitscope_unit *unit);

/* Has a function with optimised code count for a while, or ends that. */
void jitscope_routes_suspend(struct jitscope_tier_function *function, bool is_suspended);

#endif
