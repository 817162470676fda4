/* .NET's CoreCLR. */
#include "profiler/vm/module.h"

static const struct jitscope_vm_setting settings[] = {
    {.name = ".NET",
     .files = "libcoreclr.so",
     .advice = ".NET names its code if you set DOTNET_PerfMapEnabled=3."},
    {0},
};

const struct jitscope_vm jitscope_vm_dotnet = {
    .binaries = "@(dotnet|libcoreclr.so|libclrjit.so|libhostfxr.so|libhostpolicy.so)",
    .settings = settings,
};
