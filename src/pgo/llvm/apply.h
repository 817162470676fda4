#ifndef JITSCOPE_PGO_LLVM_APPLY_H
#define JITSCOPE_PGO_LLVM_APPLY_H

#include <jitscope/llvm.h>

/* What a runtime has counted so far. The profile keeps the log. */
int jitscope_llvm_snapshot(struct jitscope_rt *runtime, const struct jitscope_llvm_log *log,
                           struct jitscope_profile **profile_out);

#endif
