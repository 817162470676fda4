/* Compiling deferred functions when they are first called. The program must not be able to tell. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_ON_DEMAND_H
#define JITSCOPE_PGO_LLVM_TIERS_ON_DEMAND_H

#include "pgo/llvm/tiers/state.h"

/* With the session's lock, for a module that has deferred functions. Each returns 0, -EINVAL or -ENOMEM. */

/* Makes their gates. */
int jitscope_on_demand_open(struct jitscope_llvm_tiers *tiers);

/* Once the module is bound, instruments those that cannot wait, or that are too few to be worth it. */
int jitscope_on_demand_start(struct jitscope_llvm_tiers *tiers);

void jitscope_on_demand_close(struct jitscope_llvm_session *session);

#endif
