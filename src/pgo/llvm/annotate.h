#ifndef JITSCOPE_PGO_LLVM_ANNOTATE_H
#define JITSCOPE_PGO_LLVM_ANNOTATE_H

#include <jitscope/llvm.h>

/* Has pgo-instr-use turn a profile into metadata. LLVM reads only an indexed profile that we wrote. */
int jitscope_llvm_annotate(LLVMModuleRef module, struct jitscope_profile *profile,
                           const struct jitscope_llvm_log *log);

#endif
