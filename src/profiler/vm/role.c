#include "profiler/vm/role.h"

#include <fnmatch.h>

#include "base/text.h"
#include "profiler/vm/module.h"

#define C_LIBRARY "@(libc.so*|libc-[0-9]*|libpthread[.-]*|librt[.-]*|ld-*.so*)"

/* The libraries of C, C++ and Rust, which are no VM's. Much of the last two is compiled into the program. */
static const struct jitscope_vm_role_rule system_rules[] = {
    {JITSCOPE_ROLE_LOCKS, .module = C_LIBRARY, .name = "*pthread_@(mutex_?(timed|clock)|rwlock_*)lock*"},
    {JITSCOPE_ROLE_LISTENS, .module = C_LIBRARY,
     .name = "*@(pthread_cond_*wait|sem_*wait|accept|epoll_?(p)wait)*"},
    {JITSCOPE_ROLE_LIBRARY, .module = C_LIBRARY},
    {JITSCOPE_ROLE_LIBRARY, .module = "@(libstdc++.so*|libc++.so*|libgcc_s.so*|libgomp.so*|\\[vdso])"},
    {JITSCOPE_ROLE_LIBRARY, .file = "@(*/include/*c++/*|/rustc/*)"},
    {JITSCOPE_ROLE_LIBRARY, .name = "?(void |bool )std::*"},
    {0},
};

static bool matches(const char *pattern, const char *text) {
    return !pattern || fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static enum jitscope_vm_role first_match(const struct jitscope_vm_role_rule *rule, const char *name,
                                         const char *module, const char *file) {
    for (; rule && rule->role; rule++)
        if (matches(rule->module, module) && matches(rule->file, file) && matches(rule->name, name))
            return rule->role;
    return JITSCOPE_ROLE_NONE;
}

enum jitscope_vm_role jitscope_vm_role_of(const char *name, const char *module, const char *file) {
    module = jitscope_text_base_name(module);
    enum jitscope_vm_role role = first_match(system_rules, name, module, file);
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm && !role; vm++)
        role = first_match((*vm)->roles, name, module, file);
    return role;
}
