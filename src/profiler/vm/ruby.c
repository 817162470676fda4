/* CRuby, with YJIT. */
#include "profiler/vm/module.h"

static const struct jitscope_vm_setting settings[] = {
    {.name = "Ruby",
     .files = "@(ruby|ruby[0-9]*|libruby*)",
     .advice = "YJIT names its code if ruby is given --yjit-perf."},
    {0},
};

const struct jitscope_vm jitscope_vm_ruby = {
    .binaries = "@(ruby|ruby[0-9]*|libruby*)",
    .settings = settings,
};
