/* Every VM. Where two could claim a symbol or set a variable, the first does. */
#include "profiler/vm/module.h"

#define FOR_EACH_VM(ROW)                                                                                     \
    ROW(v8)                                                                                                  \
    ROW(cpython)                                                                                             \
    ROW(deno)                                                                                                \
    ROW(hotspot)                                                                                             \
    ROW(beam)                                                                                                \
    ROW(php)                                                                                                 \
    ROW(llvm)                                                                                                \
    ROW(numba)                                                                                               \
    ROW(intel)                                                                                               \
    ROW(oprofile)                                                                                            \
    ROW(luajit)                                                                                              \
    ROW(julia)                                                                                               \
    ROW(dotnet)                                                                                              \
    ROW(ruby)                                                                                                \
    ROW(postgresql)                                                                                          \
    ROW(chromium)                                                                                            \
    ROW(javascriptcore)

#define DECLARE(name) extern const struct jitscope_vm jitscope_vm_##name;
#define LIST(name) &jitscope_vm_##name,

FOR_EACH_VM(DECLARE)

const struct jitscope_vm *const jitscope_vms[] = {FOR_EACH_VM(LIST) NULL};
