/* V8, as in node and Deno. */
#include "profiler/vm/module.h"
#include "profiler/vm/v8/symbol.h"

const struct jitscope_vm jitscope_vm_v8 = {
    .binaries = "@(node|nodejs|libnode.so*|deno|d8|libv8*.so*)",
    .parse_symbol = jitscope_v8_symbol_parse,
    .detach_script = jitscope_v8_symbol_detach_script,
};
