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

static const struct jitscope_vm_rule roles[] = {
    {JITSCOPE_ROLE_LIBRARY, .module = "*/julia/sys.so"},
    {0},
};

static const struct jitscope_vm_rule purposes[] = {
    {JITSCOPE_PURPOSE_COLLECTS, "libjulia*", .name = "?(i)jl_@(gc_collect|parallel_gc_threadfun)"},
    {JITSCOPE_PURPOSE_COMPILES, "libjulia*", .name = "jl_@(compile_*|type_infer)"},
    {JITSCOPE_PURPOSE_STARTS, "libjulia*", .name = "@(?(i)jl_init*|julia_init|jl_load_libjulia_internal)"},
    {0},
};

const struct jitscope_vm jitscope_vm_julia = {
    .binaries = "@(julia|libjulia*)",
    .settings = settings,
    .roles = roles,
    .purposes = purposes,
};
