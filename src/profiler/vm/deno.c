/* Deno. Its names and its jitdump are V8's, which v8/ takes apart. */
#include "profiler/vm/module.h"

static const struct jitscope_vm_setting settings[] = {
    {.name = "Deno", .files = "deno", .advice = "Deno names its code if you set DENO_V8_FLAGS=--perf-prof."},
    {0},
};

const struct jitscope_vm jitscope_vm_deno = {.settings = settings};
