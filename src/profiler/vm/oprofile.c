/* Any JIT that reports through OProfile's API, which collector/opagent.c serves. */
#include "profiler/vm/module.h"

static const struct jitscope_vm_setting settings[] = {
    /* Unlike LD_PRELOAD, this does nothing to a program that does not ask for the library. */
    {.name = "OProfile's API",
     .files = "libopagent.so*",
     .variable = "LD_LIBRARY_PATH",
     .value = JITSCOPE_VM_COLLECTOR,
     .placing = JITSCOPE_VM_AFTER_FOLDERS,
     .collector = "oprofile",
     .reserved = ":;$",
     .advice = "A libopagent that is found before jitscope's, through LD_LIBRARY_PATH or an RPATH, takes the "
               "program's reports."},
    {0},
};

const struct jitscope_vm jitscope_vm_oprofile = {.settings = settings};
