#include "profiler/vm/purpose.h"

#include "profiler/vm/module.h"

static const struct jitscope_vm_rule system_rules[] = {
    {JITSCOPE_PURPOSE_STARTS, "ld-*.so*", .name = "@(_start|_dl_start*|dl_main|_dl_init)"},
    {JITSCOPE_PURPOSE_STARTS, "\\[kernel*", .name = "*sys_execve*"},
    {JITSCOPE_PURPOSE_CHORE, "\\[kernel*", .name = "*@(exc_page_fault|do_mem_abort)", .label = "page faults"},
    {JITSCOPE_PURPOSE_CHORE, JITSCOPE_VM_C_LIBRARY, .name = "*mem@(cpy|move)*", .label = "memcpy"},
    {JITSCOPE_PURPOSE_CHORE, JITSCOPE_VM_C_LIBRARY, .name = "*memset*", .label = "memset"},
    {JITSCOPE_PURPOSE_CHORE, JITSCOPE_VM_C_LIBRARY, .name = "?(*libc_|_int_|c)@(@(m|c|re)alloc|free)",
     .label = "allocation"},
    {JITSCOPE_PURPOSE_CHORE, JITSCOPE_VM_C_LIBRARY, .name = "*@(mem|str?(n))cmp*", .label = "comparison"},
    {JITSCOPE_PURPOSE_CHORE, "libm[.-]*", .label = "mathematics"},
    {JITSCOPE_PURPOSE_RELAYS, .module = "libffi*"},
    {JITSCOPE_PURPOSE_COMPILES, .name = "llvm::@(orc|legacy|MCJIT)::*"},
    {0},
};

struct jitscope_vm_matcher jitscope_vm_purposes(void) {
    struct jitscope_vm_matcher matcher = {0};
    jitscope_vm_matcher_add(&matcher, system_rules);
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm; vm++)
        jitscope_vm_matcher_add(&matcher, (*vm)->purposes);
    return matcher;
}
