/* Any JIT that reports through OProfile's API, which collector/opagent.c serves. */
#include "profiler/vm/binary_text.h"
#include "profiler/vm/module.h"

/* Other programs would show the folder, as the JVM does in java.library.path, or take it for the user's. */
static bool needs_library(const char *command) {
    return strstr(command, "jvmti_oprofile") || jitscope_binary_text_in_command(command, "libopagent.so");
}

static const struct jitscope_vm_setting settings[] = {
    {.name = "OProfile's API",
     .files = "libopagent.so*",
     .variable = "LD_LIBRARY_PATH",
     .value = JITSCOPE_VM_COLLECTOR,
     .placing = JITSCOPE_VM_AFTER_FOLDERS,
     .suits = needs_library,
     .collector = "oprofile",
     .reserved = ":;$",
     .advice = "Code that is reported to libopagent is named under `jitscope run` if you set "
               "LD_LIBRARY_PATH=" JITSCOPE_VM_COLLECTOR ".",
     .excuse = "A libopagent that is found before jitscope's, through LD_LIBRARY_PATH or an RPATH, takes the "
               "program's reports."},
    {0},
};

const struct jitscope_vm jitscope_vm_oprofile = {.settings = settings};
