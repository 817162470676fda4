/* LLVM's JITs, as in lli. */
#include "profiler/vm/module.h"

const struct jitscope_vm jitscope_vm_llvm = {
    .binaries = "lli?(-*)",
};
