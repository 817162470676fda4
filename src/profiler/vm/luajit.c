/* LuaJIT. */
#include "profiler/vm/module.h"

const struct jitscope_vm jitscope_vm_luajit = {
    .binaries = "?(lib)luajit*",
};
