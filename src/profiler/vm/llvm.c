/* LLVM's JITs, as in lli. */
#include "profiler/vm/module.h"

/* Only its folder tells. */
static bool wrote_dump(const struct jitscope_jitdump_header *header, const char *path) {
    (void)header;
    return strstr(path, "/llvm-IR-jit-");
}

static const struct jitscope_vm_dialect dialect = {.wrote = wrote_dump, .biases_rows = true};

static const struct jitscope_vm_setting settings[] = {
    /* With MCJIT, lli always writes a dump; this only gets it removed. */
    {.name = "lli",
     .files = "lli?(-*)",
     .variable = "JITDUMPDIR",
     .value = JITSCOPE_VM_SCRATCH,
     .placing = JITSCOPE_VM_UNLESS_SET},
    {0},
};

const struct jitscope_vm jitscope_vm_llvm = {
    .binaries = "lli?(-*)",
    .settings = settings,
    .dialect = &dialect,
};
