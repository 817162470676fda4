/* The machine that code is compiled for.
 *
 * A function may name a CPU and features in its attributes. Whichever it does not name comes from the engine
 * that compiles it, and its target is then open. */
#ifndef JITSCOPE_PGO_LLVM_TARGET_H
#define JITSCOPE_PGO_LLVM_TARGET_H

#include <jitscope/llvm.h>
#include <llvm-c/TargetMachine.h>

#include "pgo/llvm/ir.h"

#define JITSCOPE_TARGET_CPU "target-cpu"
#define JITSCOPE_TARGET_FEATURES "target-features"

/* Two functions of one context have the same target if these are equal. Each is NULL if it is not named. */
struct jitscope_target {
    LLVMAttributeRef cpu, features;
};

struct jitscope_target jitscope_target_of(LLVMValueRef function);

static inline bool jitscope_target_is_open(struct jitscope_target target) {
    return !target.cpu || !target.features;
}

static inline bool jitscope_target_equals(struct jitscope_target a, struct jitscope_target b) {
    return a.cpu == b.cpu && a.features == b.features;
}

/* Whether a call is between two targets of which one is open. The optimiser, which cannot know the engine's
 * CPU, cannot tell what inlining it would change. */
bool jitscope_target_changes_at(LLVMValueRef call);

/* NULL, once the log has been told why. */
LLVMTargetMachineRef jitscope_target_create_host_machine(LLVMCodeGenOptLevel level,
                                                         const struct jitscope_llvm_log *log);

/* Whether the module lays data out as the machine does. */
bool jitscope_target_has_layout(LLVMTargetMachineRef machine, LLVMModuleRef module);

/* A function's `min-legal-vector-width` decides whether it passes a 512-bit vector whole or in halves, and
 * inlining changes it. This takes it from the functions that pass one. */
void jitscope_target_settle_vector_width(LLVMModuleRef module);

/* Whether `llvm.fmuladd` rounds only once on a target that is not open. Returns 0 or -EINVAL. */
int jitscope_target_fuses(struct jitscope_target target, LLVMContextRef context,
                          const struct jitscope_llvm_log *log, bool *fuses_out);

#endif
