#include "profiler/vm/script_name.h"

#include <ctype.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/vm/spelling.h"

#define DATA_SCHEME "data:"
#define AUTHORITY_MARK "://"

/* Common in code, and rare even in a path that starts at the root. */
#define CODE_MARKS ";{}=\"`\n"
#define MORE_CODE_MARKS "'(,"

/* A comma follows the media type, unlike in Erlang's `data:get/1`. `data::get<a, b>` is C++. */
static const char *find_data_url(const char *text) {
    for (const char *at = text; (at = strcasestr(at, DATA_SCHEME)); at++) {
        const char *type = at + strlen(DATA_SCHEME);
        bool starts_word = at == text || !(isalnum((unsigned char)at[-1]) || strchr("_./", at[-1]));
        if (starts_word && *type != ':' && strchr(type, ','))
            return at;
    }
    return NULL;
}

/* A password may hold a slash, and a path an at sign. */
static const char *skip_credentials(const char *authority) {
    size_t length = strcspn(authority, "/");
    const char *colon = memchr(authority, ':', length), *sign = memrchr(authority, '@', length);
    if (!sign && colon && colon + 1 + strspn(colon + 1, "0123456789") < authority + length)
        sign = strrchr(colon, '@');
    return sign ? sign + 1 : authority;
}

char *jitscope_script_name_trim_url(const char *text) {
    const char *data = find_data_url(text), *mark = strstr(text, AUTHORITY_MARK);
    if (data && (!mark || data < mark))
        return jitscope_must_format("%.*s" DATA_SCHEME "…", (int)(data - text), text);
    if (!mark)
        return NULL;
    const char *authority = mark + strlen(AUTHORITY_MARK), *host = skip_credentials(authority);
    size_t length = strcspn(host, "?#;");
    if (host == authority && !host[length])
        return NULL;
    return jitscope_must_format("%.*s%.*s", (int)(authority - text), text, (int)length, host);
}

char *jitscope_script_name_path(const char *script) {
    size_t length = strcspn(script, "?#");
    if (*script == '/')
        return script[length] ? jitscope_must_format("%.*s", (int)length, script) : NULL;
    return jitscope_spelling_url_path(script, length);
}

bool jitscope_script_name_is_rooted(const char *script) {
    static const char scheme_letters[] = "abcdefghijklmnopqrstuvwxyz0123456789+-.";
    if (*script == '/')
        return script[1] != '/' && script[1] != '*'; /* unlike a comment */
    return jitscope_text_starts_with(script + strspn(script, scheme_letters), AUTHORITY_MARK);
}

/* Runtimes have names of their own in brackets, such as `<frozen os>` and `[worker eval]`. */
static bool could_name_a_file(const char *script) {
    if (strpbrk(script, CODE_MARKS))
        return false;
    bool is_bracketed = (*script == '<' && jitscope_text_ends_with(script, ">")) ||
                        (*script == '[' && jitscope_text_ends_with(script, "]"));
    return jitscope_script_name_is_rooted(script) ||
           !strpbrk(script, is_bracketed ? MORE_CODE_MARKS : MORE_CODE_MARKS " ");
}

char *jitscope_script_name_redact(const char *script) {
    char *trimmed = jitscope_script_name_trim_url(script);
    /* A module that is imported with a query keeps it after its path. */
    if (!trimmed && strpbrk(script, "?#"))
        trimmed = jitscope_must_format("%.*s", (int)strcspn(script, "?#"), script);
    if (could_name_a_file(trimmed ? trimmed : script))
        return trimmed;
    free(trimmed);
    return jitscope_must_format(JITSCOPE_HIDDEN_SCRIPT);
}

bool jitscope_script_name_may_be_code(const char *text) {
    return strpbrk(text, CODE_MARKS MORE_CODE_MARKS ":");
}
