/* PHP, whose JIT is part of the opcache extension. */
#include "base/must.h"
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

/* No variable sets an option, but one names folders of .ini files. 48 asks for a perf map and a jitdump. */
static void fill_scratch(const char *folder) {
    char *path = jitscope_must_format("%s/jitscope.ini", folder);
    FILE *file = fopen(path, "wxe");
    if (file) {
        fputs("opcache.jit_debug=48\n", file);
        fclose(file);
    }
    free(path);
}

static const struct jitscope_vm_setting settings[] = {
    {.name = "PHP",
     .files = "@(php|php[0-9]*|php-@(cgi|fpm)*|libphp*)",
     .variable = "PHP_INI_SCAN_DIR",
     .value = JITSCOPE_VM_SCRATCH,
     .placing = JITSCOPE_VM_AFTER_FOLDERS_OR_DEFAULT,
     .caused_files = JITSCOPE_CAUSED_MAP | JITSCOPE_CAUSED_DUMP,
     .own_flag = "*jit_debug*"},
    {0},
};

const struct jitscope_vm jitscope_vm_php = {
    .binaries = "@(php|php[0-9]*|php-@(cgi|fpm)*|libphp*|opcache.so)",
    .settings = settings,
    .fill_scratch = fill_scratch,
    .parse_symbol = parse_symbol,
};
