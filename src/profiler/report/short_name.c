#include "profiler/report/short_name.h"

#include "base/must.h"
#include "base/text.h"
#include "profiler/report/terminal.h"

#define NO_SCOPE "(anonymous namespace)::"

/* The length of what holds brackets that enclose nothing, such as `operator<<` and `->`; or 0. */
static size_t false_brackets(const char *at) {
    if (jitscope_text_starts_with(at, "operator()"))
        return strlen("operator()");
    if (jitscope_text_starts_with(at, "operator"))
        return strlen("operator") + strspn(at + strlen("operator"), "<>=-");
    if (jitscope_text_starts_with(at, NO_SCOPE))
        return strlen(NO_SCOPE);
    return jitscope_text_starts_with(at, "->") ? strlen("->") : 0;
}

/* Empties the outermost pairs of these brackets. One at the very start is Rust's, and holds the type. */
static char *without(char *name, char open, char close) {
    struct jitscope_buffer kept = {0};
    size_t depth = 0, shown_depth = *name == open && !false_brackets(name);
    for (const char *at = name; *at;) {
        size_t length = false_brackets(at);
        if (!length && *at == close && depth && depth-- == shown_depth + 1 && at[-1] != open)
            jitscope_buffer_printf(&kept, JITSCOPE_ELLIPSIS);
        if (depth <= shown_depth)
            jitscope_buffer_printf(&kept, "%.*s", (int)JITSCOPE_MAX(length, 1), at);
        shown_depth = depth || at == name ? shown_depth : 0;
        depth += !length && *at == open;
        at += JITSCOPE_MAX(length, 1);
    }
    if (depth || kept.failed) {
        jitscope_buffer_free(&kept);
        return name;
    }
    free(name);
    return (char *)kept.data;
}

/* A class and its method always stay. */
static char *without_scopes(char *name, size_t width) {
    const char *start = name, *next, *separator = strstr(name, "::") ? "::" : ".";
    /* .NET has dots before the class, and colons after it. */
    while (strlen(start) > width && start[strcspn(start, ".:<[( /")] == '.' && *separator == ':')
        start = strchr(start, '.') + 1;
    while (strlen(start) > width && (next = strstr(start, separator)) &&
           (size_t)(next - start) < strcspn(start, "<[ /") && strstr(next + 1, separator))
        start = next + strlen(separator);
    char *shorter = jitscope_must_format("%s%s", start > name ? JITSCOPE_ELLIPSIS : "", start);
    free(name);
    return shorter;
}

char *jitscope_short_name(const char *name, size_t width) {
    char *shorter = jitscope_must_have(strdup(name));
    if (strlen(shorter) > width)
        shorter = without(shorter, '(', ')');
    if (strlen(shorter) > width && strstr(name, "::"))
        shorter = without(shorter, '<', '>');
    return without_scopes(shorter, width);
}
