/* PHP, whose JIT is part of the opcache extension. */
#include "profiler/vm/module.h"
#include "profiler/vm/spelling.h"

/* "7$function$12", after "TRACE-": the trace's number, and the line at which it starts */
static bool parse_trace(const char *text, struct jitscope_vm_symbol *parsed) {
    const char *start = text + strspn(text, "0123456789"), *end = text + strlen(text);
    uint32_t line;
    if (start == text || *start++ != '$' || !jitscope_spelling_take_number(start, &end, '$', &line) ||
        start == end)
        return false;
    jitscope_spelling_set_name(parsed, start, end);
    parsed->tier = "trace";
    return true;
}

/* "JIT$function". PHP's own stubs start "JIT$$", and keep that. */
static bool parse_symbol(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed) {
    (void)module;
    const char *trace = jitscope_spelling_after(symbol, "TRACE-");
    if (trace)
        return parse_trace(trace, parsed);
    const char *name = jitscope_spelling_after(symbol, "JIT$");
    if (!name || !*name)
        return false;
    parsed->is_runtime = *name == '$';
    if (!parsed->is_runtime) {
        jitscope_spelling_set_name(parsed, name, name + strlen(name));
        parsed->tier = "function";
    }
    return true;
}

const struct jitscope_vm jitscope_vm_php = {
    .binaries = "@(php|php[0-9]*|php-@(cgi|fpm)*|libphp*|opcache.so)",
    .parse_symbol = parse_symbol,
};
