#include "cli/profdata/name_filter.h"

#include <string.h>

#include "base/error.h"
#include "cli/command/messages.h"

/* A name in MSVC's mangling begins with a question mark, as no regular expression can. */
static bool is_literal(const struct jitscope_name_pattern *pattern) {
    return pattern->text && pattern->text[0] == '?';
}

static int compile(struct jitscope_name_pattern *pattern) {
    if (!pattern->text || is_literal(pattern))
        return 0;
    int code = regcomp(&pattern->regex, pattern->text, REG_EXTENDED | REG_NOSUB);
    pattern->compiled = code == 0;
    if (code == 0)
        return 0;
    struct jitscope_error reason;
    regerror(code, &pattern->regex, reason.message, sizeof reason.message);
    return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "`%s` is not a regular expression: %s", pattern->text,
                             reason.message);
}

static bool matches(const struct jitscope_name_pattern *pattern, const char *name) {
    if (is_literal(pattern))
        return strstr(name, pattern->text);
    return pattern->compiled && regexec(&pattern->regex, name, 0, NULL, 0) == 0;
}

int jitscope_name_filter_compile(struct jitscope_name_filter *filter) {
    int status = compile(&filter->wanted);
    return status ? status : compile(&filter->unwanted);
}

void jitscope_name_filter_free(struct jitscope_name_filter *filter) {
    if (filter->wanted.compiled)
        regfree(&filter->wanted.regex);
    if (filter->unwanted.compiled)
        regfree(&filter->unwanted.regex);
}

bool jitscope_name_filter_keeps(const struct jitscope_name_filter *filter, const char *name) {
    return (!filter->wanted.text || matches(&filter->wanted, name)) && !matches(&filter->unwanted, name);
}
