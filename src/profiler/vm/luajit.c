/* LuaJIT. */
#include "profiler/vm/module.h"

static const struct jitscope_vm_setting settings[] = {
    {.name = "LuaJIT",
     .files = "?(lib)luajit*",
     .advice =
         "LuaJIT names its traces only if it was built with -DLUAJIT_USE_PERFTOOLS or -DLUAJIT_USE_GDBJIT."},
    {0},
};

const struct jitscope_vm jitscope_vm_luajit = {
    .binaries = "?(lib)luajit*",
    .settings = settings,
};
