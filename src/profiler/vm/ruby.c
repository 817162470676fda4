/* CRuby, with YJIT or ZJIT. YJIT's switch also turns that JIT on and prints, and both write a perf map. */
#include "profiler/vm/module.h"

#define BINARIES "@(ruby|ruby[0-9]*|libruby*)"
#define YJIT_ADVICE "YJIT names its code if ruby is given --yjit-perf, which also works in RUBYOPT."

static const struct jitscope_vm_setting settings[] = {
    {.name = "Ruby",
     .files = BINARIES,
     .advice = "This Ruby has no switch that names its JIT's code. Ruby 3.3 was the first to have one."},
    {.name = "Ruby", .files = BINARIES, .holds = "--yjit-perf", .advice = YJIT_ADVICE},
    {.name = "Ruby",
     .files = BINARIES,
     .holds = "--zjit-perf",
     .advice = YJIT_ADVICE " For ZJIT, give --zjit-perf instead."},
    {0},
};

static const struct jitscope_vm_rule purposes[] = {
    {JITSCOPE_PURPOSE_COLLECTS, BINARIES, .name = "@(gc_@(start|continue)|garbage_collect*)"},
    {JITSCOPE_PURPOSE_COMPILES, BINARIES, .name = "@([yz]jit::*|rb_[yz]jit_compile*)"},
    {JITSCOPE_PURPOSE_STARTS, BINARIES, .name = "ruby_@(init|options)"},
    {JITSCOPE_PURPOSE_CHORE, BINARIES, .name = "vm_exec_core", .label = "interpreted code"},
    {0},
};

const struct jitscope_vm jitscope_vm_ruby = {
    .binaries = BINARIES,
    .settings = settings,
    .purposes = purposes,
};
