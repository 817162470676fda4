#include "profiler/vm/role.h"

#include "profiler/vm/module.h"

/* The libraries of C, C++ and Rust, which are no VM's. Much of the last two is compiled into the program. */
static const struct jitscope_vm_rule system_rules[] = {
    {JITSCOPE_ROLE_LOCKS, .module = JITSCOPE_VM_C_LIBRARY,
     .name = "*pthread_@(mutex_?(timed|clock)|rwlock_*)lock*"},
    {JITSCOPE_ROLE_LISTENS, .module = JITSCOPE_VM_C_LIBRARY,
     .name = "*@(pthread_cond_*wait|sem_*wait|accept|epoll_?(p)wait)*"},
    {JITSCOPE_ROLE_LIBRARY, .module = JITSCOPE_VM_C_LIBRARY},
    {JITSCOPE_ROLE_LIBRARY, .module = "@(libstdc++.so*|libc++.so*|libgcc_s.so*|libgomp.so*|\\[vdso])"},
    /* What both a VM and the program's own libraries may call, and what we load. */
    {JITSCOPE_ROLE_LIBRARY, .module = "lib@(z|crypto|ssl|ffi|jitscope-*).so*"},
    {JITSCOPE_ROLE_LIBRARY, .file = "@(*/include/*c++/*|/rustc/*)"},
    {JITSCOPE_ROLE_LIBRARY, .name = "?(void |bool )std::*"},
    {0},
};

struct jitscope_vm_matcher jitscope_vm_roles(void) {
    struct jitscope_vm_matcher matcher = {0};
    jitscope_vm_matcher_add(&matcher, system_rules);
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm; vm++)
        jitscope_vm_matcher_add(&matcher, (*vm)->roles);
    return matcher;
}
