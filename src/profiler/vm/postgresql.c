/* PostgreSQL, which compiles the expressions of costly queries with LLVM. */
#include "profiler/vm/module.h"

static const struct jitscope_vm_setting settings[] = {
    /* jit_profiling_support would name the code too, but leaves a jitdump for each connection. */
    {.name = "PostgreSQL",
     .files = "llvmjit.so",
     .advice = "PostgreSQL names its code if the server is started with `-c jit_debugging_support=on`, or a "
               "superuser connects with PGOPTIONS='-c jit_debugging_support=on'."},
    {0},
};

const struct jitscope_vm jitscope_vm_postgresql = {.settings = settings};
