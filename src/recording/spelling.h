/* Runtimes pack a function's tier and location into the one name that perf's formats allow. This unpacks it.
 */
#ifndef JITSCOPE_RECORDING_SPELLING_H
#define JITSCOPE_RECORDING_SPELLING_H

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
    const char *file; /* or NULL */
    size_t file_length;
    uint32_t line;
    uint32_t column;
    const char *tier; /* or NULL */
    enum jitscope_v8_tier v8_tier;
};

/* A symbol that follows no known runtime's pattern is its own name. */
struct jitscope_spelling jitscope_spelling_parse(const char *symbol);

/* A module's script is named by its URL. */
const char *jitscope_spelling_v8_path(const char *script);

#endif
