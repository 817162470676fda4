#ifndef JITSCOPE_PGO_LLVM_PROMOTE_H
#define JITSCOPE_PGO_LLVM_PROMOTE_H

#include <jitscope/llvm.h>

#include "base/table.h"

/* In an annotated module, promotes the indirect calls where that will pay, specialises memory operations, and
 * logs a remark for each indirect call that ran. `remarked` holds the functions to remark on; NULL for all.
 */
int jitscope_llvm_promote(LLVMModuleRef module, const struct jitscope_table *remarked,
                          const struct jitscope_llvm_log *log);

#endif
