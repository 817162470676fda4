/* Sending calls up to better code, and back. The caller holds the session's lock. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_ROUTES_H
#define JITSCOPE_PGO_LLVM_TIERS_ROUTES_H

#include "pgo/llvm/tiers/unit.h"

/* Points new calls at the best code that the function has. */
void jitscope_routes_update(struct jitscope_tier_function *function);

/* Gives a loaded unit to its module, and switches over to it. */
void jitscope_routes_install(struct jitscope_tier_unit *unit);

/* Compiles a unit of the first two tiers on the spot and installs it, or else destroys it. `result` is that
 * of filling it in, and the unit may be NULL if that failed. Returns 0, -EINVAL or -ENOMEM. */
int jitscope_routes_compile(struct jitscope_tier_unit *unit, int result);

/* Has an optimised unit's functions count again, with what they had counted faded. Its code stays, for
 * whoever is in it. Only a misfit uses up one of their generations, unless a call may leave the code. */
void jitscope_routes_retire(struct jitscope_tier_unit *unit, bool is_misfit);

/* Has a function with optimised code count for a while, or ends that. */
void jitscope_routes_suspend(struct jitscope_tier_function *function, bool is_suspended);

#endif
