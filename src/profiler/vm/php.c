/* PHP, whose JIT is part of the opcache extension. */
#include <fnmatch.h>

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

#define BINARIES "php|php[0-9]*|php-@(cgi|fpm)*|libphp*"
#define PATTERNS_REMARK " The regular expressions that PCRE compiles have no names."

/* These list the folders and files that PHP has read, and compile nothing. */
static bool runs_code(const char *command) {
    return fnmatch("?(*[ /'\"])php*([0-9.]) @(--ini?(=*)|-i|--info|--ri)?([ ;|'\"]*)", command,
                   FNM_EXTMATCH) != 0;
}

/* No variable sets an option, but one names folders of .ini files. Ours holds collector/php.ini. */
static const struct jitscope_vm_setting settings[] = {
    {.name = "PHP",
     .files = "@(" BINARIES ")",
     .variable = "PHP_INI_SCAN_DIR",
     .value = JITSCOPE_VM_COLLECTOR,
     .placing = JITSCOPE_VM_BEFORE_FOLDERS_OR_DEFAULT,
     .suits = runs_code,
     .collector = "php",
     .reserved = ":",
     .advice = "PHP's JIT names its code if php is given `-d opcache.jit_debug=256`." PATTERNS_REMARK,
     .excuse = "PHP's JIT names its code unless `php -n` or another setting takes the bit 256 out of "
               "opcache.jit_debug." PATTERNS_REMARK},
    {0},
};

static const struct jitscope_vm_rule purposes[] = {
    {JITSCOPE_PURPOSE_COLLECTS, .name = "zend_gc_collect_cycles"},
    {JITSCOPE_PURPOSE_COMPILES, BINARIES, .name = "compile_file"},
    {JITSCOPE_PURPOSE_STARTS, .name = "php_module_startup"},
    {0},
};

const struct jitscope_vm jitscope_vm_php = {
    .binaries = "@(" BINARIES "|opcache.so)",
    .settings = settings,
    .parse_symbol = parse_symbol,
    .purposes = purposes,
};
