/* Later tiers get a JIT of their own. They then work with any engine, and never compile in the host's, which
 * need not be safe for a second thread. */
#ifndef JITSCOPE_PGO_LLVM_RECOMPILER_H
#define JITSCOPE_PGO_LLVM_RECOMPILER_H

#include "pgo/llvm/next_tier.h"

/* Fill in the first three. The JIT is made when it is first needed. */
struct jitscope_recompiler {
    const struct jitscope_program *program;
    struct jitscope_agent *agent;
    struct jitscope_llvm_attach_options options;
    LLVMOrcLLJITRef jit;
    struct jitscope_llvm_attachment *attachment;
};

/* Compiles an order, and gives its table. */
int jitscope_recompiler_run(struct jitscope_recompiler *recompiler, const struct jitscope_order *order,
                            const uintptr_t **entries_out);

/* Frees all that it compiled. */
void jitscope_recompiler_close(struct jitscope_recompiler *recompiler);

#endif
