/* .NET's CoreCLR. */
#include "profiler/vm/module.h"

const struct jitscope_vm jitscope_vm_dotnet = {
    .binaries = "@(dotnet|libcoreclr.so|libclrjit.so|libhostfxr.so|libhostpolicy.so)",
};
