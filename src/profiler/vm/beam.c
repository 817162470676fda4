/* Erlang's BEAM, which writes both a perf map and a jitdump. */
#include "profiler/vm/module.h"
#include "profiler/vm/spelling.h"

#define MAP_PREFIX "$"

/* "global::apply_fun_shared", which all modules share, or the "lists::codeHeader" and "lists::codeFooter"
 * around one module's functions. */
static bool is_fragment(const char *name, const struct jitscope_vm_symbol *parsed) {
    const char *shared = jitscope_spelling_after(name, "global::");
    return (shared && !shared[strspn(shared, "abcdefghijklmnopqrstuvwxyz0123456789_")]) ||
           jitscope_spelling_name_ends_with(parsed, "::codeHeader") ||
           jitscope_spelling_name_ends_with(parsed, "::codeFooter");
}

/* "$module:function/2" */
static bool parse_symbol(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed) {
    (void)module;
    const char *name = jitscope_spelling_after(symbol, MAP_PREFIX);
    const char *end = symbol + parsed->name_length, *before_arity = end;
    uint32_t arity;
    if (name && strchr(name, ':') && jitscope_spelling_take_number(name, &before_arity, '/', &arity)) {
        jitscope_spelling_set_name(parsed, name, end);
        return true;
    }
    parsed->is_runtime = is_fragment(name ? name : symbol, parsed);
    return parsed->is_runtime;
}

static const struct jitscope_vm_setting settings[] = {
    {.name = "Erlang",
     .files = "beam.*",
     .variable = "ERL_AFLAGS",
     .value = "+JPperf true",
     .placing = JITSCOPE_VM_IN_FRONT,
     .caused_files = JITSCOPE_CAUSED_MAP | JITSCOPE_CAUSED_DUMP,
     .own_flag = "*+JPperf*"},
    {0},
};

const struct jitscope_vm jitscope_vm_beam = {
    .binaries = "beam?(.*)",
    .settings = settings,
    .parse_symbol = parse_symbol,
    .perf_map_prefix = MAP_PREFIX,
};
