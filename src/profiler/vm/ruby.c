/* CRuby, with YJIT. */
#include "profiler/vm/module.h"

const struct jitscope_vm jitscope_vm_ruby = {
    .binaries = "@(ruby|ruby[0-9]*|libruby*)",
};
