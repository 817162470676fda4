/* CPython. From 3.12 it can call each function through a trampoline of its own, which it names in a perf map.
 */
#include "profiler/vm/module.h"
#include "profiler/vm/spelling.h"

/* "py::Class.method:/path/app.py" */
static bool parse_symbol(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed) {
    (void)module;
    const char *name = jitscope_spelling_after(symbol, "py::"), *colon = name ? strchr(name, ':') : NULL;
    if (!colon || colon == name)
        return false;
    jitscope_spelling_set_name(parsed, name, colon);
    jitscope_spelling_set_file(parsed, colon + 1, colon + strlen(colon));
    parsed->is_interpreted = true;
    return true;
}

static const struct jitscope_vm_setting settings[] = {
    {.name = "Python",
     .files = "?(lib)python3.@(1[2-9]|[2-9][0-9])*",
     .variable = "PYTHONPERFSUPPORT",
     .value = "1",
     .placing = JITSCOPE_VM_UNLESS_SET,
     .caused_files = JITSCOPE_CAUSED_MAP,
     .own_flag = "*-X?( )perf*"},
    {0},
};

const struct jitscope_vm jitscope_vm_cpython = {
    .binaries = "@(python|python[23]|?(lib)python[23].[0-9]*|libpython3.so)",
    .settings = settings,
    .parse_symbol = parse_symbol,
};
