/* Building later tiers for the same machine as the first, whichever engine compiled that.
 *
 * The CPU decides which registers a wide vector or a `half` is passed in, and whether a multiply-add rounds
 * once. An engine cannot be asked for its CPU, and other modules in it expect its ways to be kept. So the
 * first tier gets one small function for each open target, which shows what the engine did with it. */
#ifndef JITSCOPE_PGO_LLVM_CALIBRATION_H
#define JITSCOPE_PGO_LLVM_CALIBRATION_H

#include "pgo/llvm/program.h"

/* Before the first tier is optimised: notes the module's open targets, and keeps each function's code to its
 * own. Returns 0 or -ENOMEM. */
int jitscope_calibration_prepare(LLVMModuleRef module, struct jitscope_program *program);

/* After: adds those functions to the module, the program's symbols and their table. Returns 0 or -ENOMEM. */
int jitscope_calibration_add(LLVMModuleRef module, struct jitscope_program *program,
                             jitscope_ir_values *table);

/* Runs them, and makes a later tier's copy of the module agree. Returns 0, -EINVAL or -ENOMEM. */
int jitscope_calibration_apply(LLVMModuleRef module, const struct jitscope_program *program,
                               const struct jitscope_llvm_log *log);

#endif
