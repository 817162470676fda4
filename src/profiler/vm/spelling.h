/* Runtimes pack a function's tier and location into the one name that perf's formats allow. This unpacks it.
 */
#ifndef JITSCOPE_PROFILER_VM_SPELLING_H
#define JITSCOPE_PROFILER_VM_SPELLING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum jitscope_v8_tier {
    JITSCOPE_V8_NONE,
    JITSCOPE_V8_INTERPRETER,
    JITSCOPE_V8_BASELINE,
    JITSCOPE_V8_MAGLEV,
    JITSCOPE_V8_TURBOFAN,
};

/* `name` and `file` are parts of the symbol, or constants. */
struct jitscope_spelling {
    const char *name;
    size_t name_length;
    const char *file; /* or NULL; it may be a URL */
    size_t file_length;
    uint32_t line;
    uint32_t column;
    const char *tier; /* or NULL */
    enum jitscope_v8_tier v8_tier;
};

/* A symbol that follows no known runtime's pattern is its own name. */
struct jitscope_spelling jitscope_spelling_parse(const char *symbol);

/* V8 names a module's script by its URL. Returns its path, to be freed; or NULL if it is no file: URL. */
char *jitscope_spelling_url_path(const char *script, size_t length);

#endif
