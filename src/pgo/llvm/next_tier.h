#ifndef JITSCOPE_PGO_LLVM_NEXT_TIER_H
#define JITSCOPE_PGO_LLVM_NEXT_TIER_H

#include "pgo/llvm/program.h"

/* What one recompilation is for: some whole functions, or the rest of a call from one loop on. */
struct jitscope_order {
    struct jitscope_program_function **functions;
    size_t function_count;
    struct jitscope_program_loop *loop; /* NULL, or a loop of the only function */
    const char *passes;
    struct jitscope_ir_symbol table; /* gets an entry for each function */
};

/* Turns a fresh copy of the program's module into the optimised code that was ordered. */
int jitscope_next_tier_build(LLVMModuleRef module, const struct jitscope_program *program,
                             const struct jitscope_order *order, const struct jitscope_llvm_log *log);

#endif
