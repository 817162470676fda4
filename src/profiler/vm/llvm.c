/* LLVM's JITs, as in lli. They keep GDB's list with no switch. */
#include "profiler/vm/module.h"

/* Only its folder tells. */
static bool wrote_dump(const struct jitscope_jitdump_header *header, const char *path) {
    (void)header;
    return strstr(path, "/llvm-IR-jit-");
}

static const struct jitscope_vm_dialect dialect = {.wrote = wrote_dump, .biases_rows = true};

const struct jitscope_vm jitscope_vm_llvm = {
    .binaries = "lli?(-*)",
    .dialect = &dialect,
};
