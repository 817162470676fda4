/* Which package a function belongs to. Any thread may call. */
#ifndef JITSCOPE_PROFILER_VM_PACKAGE_H
#define JITSCOPE_PROFILER_VM_PACKAGE_H

#include "profiler/model/location.h"

enum jitscope_vm_package_kind {
    JITSCOPE_PACKAGE_NONE,
    JITSCOPE_PACKAGE_INSTALLED, /* it lies where a package manager puts dependencies */
    JITSCOPE_PACKAGE_NAMED,     /* only its name is known, so it may be the program's own */
    JITSCOPE_PACKAGE_MAIN,      /* the same, and the function is one by which programs start */
};

struct jitscope_vm_package {
    enum jitscope_vm_package_kind kind;
    const char *name; /* in one of the function's texts, which goes on with the path within the package */
    size_t length;
};

struct jitscope_vm_package jitscope_vm_package_of(const struct jitscope_function *function);

#endif
