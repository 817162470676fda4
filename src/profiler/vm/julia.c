/* Julia. */
#include "profiler/vm/module.h"

static const struct jitscope_vm_setting settings[] = {
    {.name = "Julia",
     .files = "libjulia.so*",
     .variable = "ENABLE_GDBLISTENER",
     .value = "1",
     .placing = JITSCOPE_VM_UNLESS_SET,
     .advice = "Julia names its code if it is started with ENABLE_GDBLISTENER=1.",
     .excuse = "Julia should have described it, so see that ENABLE_GDBLISTENER=1 reaches the process."},
    {0},
};

const struct jitscope_vm jitscope_vm_julia = {
    .binaries = "@(julia|libjulia*)",
    .settings = settings,
};
