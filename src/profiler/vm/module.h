/* What a VM's module gives to the table, and the helpers that modules share. Only this folder includes it. */
#ifndef JITSCOPE_PROFILER_VM_MODULE_H
#define JITSCOPE_PROFILER_VM_MODULE_H

#include "profiler/vm/vm.h"

/* Any member may be NULL. Patterns are those of fnmatch, with FNM_EXTMATCH. */
struct jitscope_vm {
    const char *binaries; /* a pattern for the base names of its own binaries */

    /* Says whether the symbol is spelled as this VM does, and only then changes `parsed`, which starts with
       the whole symbol for a name. It sees every symbol, so it must refuse those of others at a glance. */
    bool (*parse_symbol)(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed);
    /* As jitscope_vm_symbol_detach_script, for a symbol that it claimed. */
    char *(*detach_script)(const char *symbol, const char *name, const char *script);
    const char *perf_map_prefix; /* before the names in its perf map, but not before those in its jitdump */
};

/* table.c; ends with NULL. */
extern const struct jitscope_vm *const jitscope_vms[];

#endif
