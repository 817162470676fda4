/* numba, which compiles Python functions with LLVM. That keeps GDB's list with no switch. */
#include "profiler/vm/module.h"

static const struct jitscope_vm_setting settings[] = {
    /* Profiling alone would turn debug info on, and with it bounds checks, which change what is measured. */
    {.name = "numba",
     .files = "libllvmlite.so",
     .advice = "If it is numba's, and libllvmlite.so is stripped, set NUMBA_ENABLE_PROFILING=1 and "
               "NUMBA_DEBUGINFO=0 for `jitscope run`."},
    {0},
};

const struct jitscope_vm jitscope_vm_numba = {.settings = settings};
