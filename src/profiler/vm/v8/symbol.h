/* V8 spells a function "TAG:MARKname script:line:column", where the mark tells its tier. */
#ifndef JITSCOPE_PROFILER_VM_V8_SYMBOL_H
#define JITSCOPE_PROFILER_VM_V8_SYMBOL_H

#include "profiler/vm/vm.h"

#define JITSCOPE_V8_ANONYMOUS "(anonymous)"

enum jitscope_v8_tier {
    JITSCOPE_V8_NONE,
    JITSCOPE_V8_INTERPRETER,
    JITSCOPE_V8_BASELINE,
    JITSCOPE_V8_MAGLEV,
    JITSCOPE_V8_TURBOFAN,
};

/* As reports show it; NULL for none. */
const char *jitscope_v8_tier_name(enum jitscope_v8_tier tier);

enum jitscope_v8_tier jitscope_v8_symbol_tier(const char *symbol);

/* These two are members of `struct jitscope_vm`. */
bool jitscope_v8_symbol_parse(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed);
char *jitscope_v8_symbol_detach_script(const char *symbol, const char *name, const char *script);

#endif
