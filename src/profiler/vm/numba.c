/* numba, which compiles Python functions with LLVM. */
#include "profiler/vm/module.h"

static const struct jitscope_vm_setting settings[] = {
    /* Profiling would also turn debug info on, and with it bounds checks, which change what is measured. This
       setting comes first so that it sees the user's own choice. */
    {.name = "numba",
     .files = "libllvmlite.so",
     .variable = "NUMBA_DEBUGINFO",
     .value = "0",
     .placing = JITSCOPE_VM_UNLESS_SET,
     .yields_to = "NUMBA_ENABLE_PROFILING"},
    {.name = "numba",
     .files = "libllvmlite.so",
     .variable = "NUMBA_ENABLE_PROFILING",
     .value = "1",
     .placing = JITSCOPE_VM_UNLESS_SET},
    {0},
};

const struct jitscope_vm jitscope_vm_numba = {.settings = settings};
