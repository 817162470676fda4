#include "profiler/vm/beam/symbol.h"

#include "profiler/vm/spelling.h"

/* "global::apply_fun_shared", which all modules share, or the "lists::codeHeader" and "lists::codeFooter"
 * around one module's functions. */
bool jitscope_beam_symbol_is_fragment(const char *name, size_t length) {
    const struct jitscope_vm_symbol whole = {.name = name, .name_length = length};
    const char *shared = jitscope_spelling_after(name, "global::");
    return (shared && !shared[strspn(shared, "abcdefghijklmnopqrstuvwxyz0123456789_")]) ||
           jitscope_spelling_name_ends_with(&whole, "::codeHeader") ||
           jitscope_spelling_name_ends_with(&whole, "::codeFooter");
}

/* "$module:function/2" */
bool jitscope_beam_symbol_parse(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed) {
    (void)module;
    const char *name = jitscope_spelling_after(symbol, JITSCOPE_BEAM_MAP_PREFIX);
    const char *end = symbol + parsed->name_length, *before_arity = end;
    uint32_t arity;
    if (name && strchr(name, ':') && jitscope_spelling_take_number(name, &before_arity, '/', &arity)) {
        jitscope_spelling_set_name(parsed, name, end);
        return true;
    }
    name = name ? name : symbol;
    parsed->is_runtime = jitscope_beam_symbol_is_fragment(name, (size_t)(end - name));
    return parsed->is_runtime;
}
