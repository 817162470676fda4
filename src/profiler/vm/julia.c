/* Julia. */
#include "profiler/vm/module.h"

static const struct jitscope_vm_setting settings[] = {
    {.name = "Julia",
     .files = "libjulia.so*",
     .advice = "Julia names its code if you set ENABLE_GDBLISTENER=1."},
    {0},
};

const struct jitscope_vm jitscope_vm_julia = {
    .binaries = "@(julia|libjulia*)",
    .settings = settings,
};
