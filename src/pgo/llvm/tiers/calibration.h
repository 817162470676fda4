/* Building later tiers for the same machine as the first, whichever engine compiled that.
 *
 * The CPU decides which registers a wide vector or a `half` is passed in, and whether a multiply-add rounds
 * once. An engine cannot be asked for its CPU, and other modules in it expect its ways to be kept. So the
 * first tier gets one small function for each open target, which shows what the engine did with it. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_CALIBRATION_H
#define JITSCOPE_PGO_LLVM_TIERS_CALIBRATION_H

#include "pgo/llvm/tiers/state.h"

/* Before the first tier is optimised: notes the module's open targets, and keeps each function's code to its
 * own. Returns 0 or -ENOMEM. */
int jitscope_calibration_prepare(LLVMModuleRef module, struct jitscope_llvm_tiers *tiers);

/* After: adds those functions to the module and its symbols. Returns 0 or -ENOMEM. */
int jitscope_calibration_add(LLVMModuleRef module, struct jitscope_llvm_tiers *tiers);

/* Runs them, and makes a piece agree. One that the host will compile needs only to round alike. Returns 0,
 * -EINVAL or -ENOMEM. */
int jitscope_calibration_apply(LLVMModuleRef module, const struct jitscope_llvm_tiers *tiers,
                               bool is_for_host);

#endif
