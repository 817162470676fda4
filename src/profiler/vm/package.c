#include "profiler/vm/package.h"

#include "profiler/vm/module.h"

/* Packages may be installed within packages, so the last folder counts. npm's names may have a scope. */
static struct jitscope_vm_package installed_in(const char *path, const char *folder) {
    const char *name = NULL;
    for (const char *at = path; folder && (at = strstr(at, folder)); at++)
        name = at + strlen(folder);
    if (!name)
        return (struct jitscope_vm_package){0};
    size_t length = strcspn(name, "/");
    if (*name == '@' && name[length])
        length += 1 + strcspn(name + length + 1, "/");
    return (struct jitscope_vm_package){JITSCOPE_PACKAGE_INSTALLED, name,
                                        name[length] ? length : strcspn(name, ".")};
}

struct jitscope_vm_package jitscope_vm_package_of(const struct jitscope_function *function) {
    const char *path = function->kind == JITSCOPE_FUNCTION_NATIVE ? function->module : function->file;
    struct jitscope_vm_package package = {0};
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm && !package.kind; vm++) {
        package = installed_in(path, (*vm)->package_folder);
        if (!package.kind && (*vm)->name_package)
            package = (*vm)->name_package(function);
    }
    return package;
}
