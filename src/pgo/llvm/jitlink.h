#ifndef JITSCOPE_PGO_LLVM_JITLINK_H
#define JITSCOPE_PGO_LLVM_JITLINK_H

#include "pgo/llvm/attachment.h"

/* Starts following an LLJIT if it links with JITLink. Returns 1 if it does, 0 if it links with RuntimeDyld,
 * or -ENOTSUP. */
int jitscope_jitlink_follow(struct jitscope_llvm_attachment *attachment, LLVMOrcLLJITRef jit);

#endif
