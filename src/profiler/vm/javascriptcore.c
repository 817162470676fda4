/* JavaScriptCore, as in WebKit and Bun. */
#include "profiler/vm/module.h"
#include "profiler/vm/spelling.h"

/* Yarr is its compiler of regular expressions. */
static bool parse_symbol(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed) {
    (void)module;
    parsed->is_pattern =
        jitscope_spelling_after(symbol, "JSC-Yarr") || jitscope_spelling_after(symbol, "YarrJIT");
    return parsed->is_pattern;
}

const struct jitscope_vm jitscope_vm_javascriptcore = {
    .binaries = "@(bun|jsc|libjavascriptcoregtk*)",
    .parse_symbol = parse_symbol,
};
