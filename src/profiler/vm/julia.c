/* Julia. */
#include "profiler/vm/module.h"

const struct jitscope_vm jitscope_vm_julia = {
    .binaries = "@(julia|libjulia*)",
};
