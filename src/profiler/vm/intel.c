/* Any JIT that reports through Intel's APIs, which collector/intel_jit.c serves. */
#include "profiler/vm/module.h"

#define INTEL_COLLECTOR "libjitscope-intel.so"

static const struct jitscope_vm_setting settings[] = {
    /* These have no `files`: much loads the collector only to look at it, and nothing else changes. */
    {.name = "Intel's JIT API",
     .variable = "INTEL_JIT_PROFILER64",
     .value = JITSCOPE_VM_COLLECTOR,
     .placing = JITSCOPE_VM_UNLESS_SET,
     .yields_to = "VS_PROFILER",
     .collector = INTEL_COLLECTOR,
     .reserved = "$"},
    {.name = "Intel's ITT API",
     .variable = "INTEL_LIBITTNOTIFY64",
     .value = JITSCOPE_VM_COLLECTOR,
     .placing = JITSCOPE_VM_UNLESS_SET,
     .collector = INTEL_COLLECTOR,
     .reserved = "$"},
    {0},
};

const struct jitscope_vm jitscope_vm_intel = {.settings = settings};
