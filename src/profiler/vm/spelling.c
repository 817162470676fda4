#include "profiler/vm/spelling.h"

#include <ctype.h>

#include "base/must.h"

bool jitscope_spelling_take_number(const char *start, const char **end, char separator,
                                   uint32_t *number_out) {
    const char *digits = *end;
    while (digits > start && isdigit((unsigned char)digits[-1]))
        digits--;
    if (digits == *end || digits == start || digits[-1] != separator)
        return false;
    *number_out = (uint32_t)strtoul(digits, NULL, 10);
    *end = digits - 1;
    return true;
}

char *jitscope_spelling_url_path(const char *script, size_t length) {
    if (length < strlen("file:///") || !jitscope_text_starts_with(script, "file:///"))
        return NULL;
    char *path = jitscope_must_have(strndup(script + strlen("file://"), length - strlen("file://")));
    jitscope_text_unescape_url(path);
    return path;
}
