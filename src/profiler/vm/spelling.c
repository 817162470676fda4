#include "profiler/vm/spelling.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/must.h"
#include "base/text.h"

/* Takes "SEPARATOR digits" off the end of [start, *end). */
static bool take_number(const char *start, const char **end, char separator, uint32_t *number_out) {
    const char *digits = *end;
    while (digits > start && isdigit((unsigned char)digits[-1]))
        digits--;
    if (digits == *end || digits == start || digits[-1] != separator)
        return false;
    *number_out = (uint32_t)strtoul(digits, NULL, 10);
    *end = digits - 1;
    return true;
}

static void set_name(struct jitscope_spelling *spelling, const char *start, const char *end) {
    spelling->name = start;
    spelling->name_length = (size_t)(end - start);
}

static void set_file(struct jitscope_spelling *spelling, const char *start, const char *end) {
    spelling->file = start;
    spelling->file_length = (size_t)(end - start);
}

/* Both a function's name ("get size") and a script's path may hold spaces. A path nearly always starts at the
   root or with a scheme; anything else is taken to have no space. */
static const char *v8_space_before_script(const char *start, const char *end) {
    static const char *const openings[] = {" /", " file://", " node:", " http://", " https://"};
    const char *last = NULL;
    for (const char *space = start; (space = memchr(space, ' ', (size_t)(end - space))); last = space++)
        for (size_t i = 0; i < JITSCOPE_COUNT_OF(openings); i++)
            if (jitscope_text_starts_with(space, openings[i]))
                return space;
    return last;
}

char *jitscope_spelling_url_path(const char *script, size_t length) {
    if (length < strlen("file:///") || !jitscope_text_starts_with(script, "file:///"))
        return NULL;
    char *path = jitscope_must_have(strndup(script + strlen("file://"), length - strlen("file://")));
    jitscope_text_unescape_url(path);
    return path;
}

/* An "o" before the mark is for code entered in mid-loop, and a "'" after it for code made for one closure.
 */
static bool take_v8_mark(const char **text, struct jitscope_spelling *spelling) {
    static const struct {
        const char *mark, *tier;
        enum jitscope_v8_tier v8_tier;
    } marks[] = {
        {"~", "interpreted", JITSCOPE_V8_INTERPRETER}, {"^", "baseline", JITSCOPE_V8_BASELINE},
        {"+", "maglev", JITSCOPE_V8_MAGLEV},           {"o+", "maglev", JITSCOPE_V8_MAGLEV},
        {"*", "optimised", JITSCOPE_V8_TURBOFAN},      {"o*", "optimised", JITSCOPE_V8_TURBOFAN},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(marks); i++) {
        if (!jitscope_text_starts_with(*text, marks[i].mark))
            continue;
        spelling->tier = marks[i].tier;
        spelling->v8_tier = marks[i].v8_tier;
        *text += strlen(marks[i].mark);
        *text += **text == '\'' && spelling->v8_tier >= JITSCOPE_V8_MAGLEV;
        return true;
    }
    return false;
}

/* "*name /path/app.js:12:5", after a tag such as "JS:". Up to node 18 there is no column. */
static bool parse_v8(const char *text, struct jitscope_spelling *spelling) {
    bool mark = take_v8_mark(&text, spelling);
    const char *end = text + strlen(text), *script_end = end, *space = NULL;
    uint32_t column, line;
    if (take_number(text, &script_end, ':', &column)) {
        if (!take_number(text, &script_end, ':', &line)) {
            line = column;
            column = 0;
        }
        space = v8_space_before_script(text, script_end);
    }
    if (space) {
        set_file(spelling, space + 1, script_end);
        spelling->line = line;
        spelling->column = column;
        end = space;
    }
    static const char anonymous[] = "(anonymous)";
    if (end == text)
        set_name(spelling, anonymous, anonymous + strlen(anonymous));
    else
        set_name(spelling, text, end);
    return mark || space;
}

/* "Class.method:/path/app.py", after "py::" */
static bool parse_python(const char *text, struct jitscope_spelling *spelling) {
    const char *colon = strchr(text, ':');
    if (!colon || colon == text)
        return false;
    set_name(spelling, text, colon);
    set_file(spelling, colon + 1, colon + strlen(colon));
    return true;
}

/* "7$function$12", after "TRACE-": the trace's number, and the line at which it starts */
static bool parse_php_trace(const char *text, struct jitscope_spelling *spelling) {
    const char *start = text + strspn(text, "0123456789"), *end = text + strlen(text);
    uint32_t line;
    if (start == text || *start++ != '$' || !take_number(start, &end, '$', &line) || start == end)
        return false;
    set_name(spelling, start, end);
    spelling->tier = "trace";
    return true;
}

/* "function", after "JIT$". PHP's own stubs start "JIT$$", and keep that. */
static bool parse_php_function(const char *text, struct jitscope_spelling *spelling) {
    set_name(spelling, text, text + strlen(text));
    spelling->tier = "function";
    return *text && *text != '$';
}

/* "module:function/2", after "$" */
static bool parse_erlang(const char *text, struct jitscope_spelling *spelling) {
    const char *end = text + strlen(text);
    set_name(spelling, text, end);
    uint32_t arity;
    return strchr(text, ':') && take_number(text, &end, '/', &arity);
}

struct jitscope_spelling jitscope_spelling_parse(const char *symbol) {
    static const struct {
        const char *prefix;
        bool (*parse)(const char *text, struct jitscope_spelling *spelling);
    } patterns[] = {
        {"JS:", parse_v8},      {"LazyCompile:", parse_v8},         {"Function:", parse_v8},
        {"Script:", parse_v8},  {"InterpretedFunction:", parse_v8}, {"Eval:", parse_v8},
        {"py::", parse_python}, {"TRACE-", parse_php_trace},        {"JIT$", parse_php_function},
        {"$", parse_erlang},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(patterns); i++) {
        struct jitscope_spelling spelling = {0};
        if (*symbol == *patterns[i].prefix && jitscope_text_starts_with(symbol, patterns[i].prefix) &&
            patterns[i].parse(symbol + strlen(patterns[i].prefix), &spelling))
            return spelling;
    }
    return (struct jitscope_spelling){.name = symbol, .name_length = strlen(symbol)};
}
