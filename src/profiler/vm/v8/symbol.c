#include "profiler/vm/v8/symbol.h"

#include "base/array.h"
#include "base/must.h"
#include "profiler/vm/script_name.h"
#include "profiler/vm/spelling.h"

/* The least that an isolate sets aside for its machine code. */
enum { CODE_RANGE_SIZE = 128 << 20 };

static const char *const tier_names[] = {[JITSCOPE_V8_INTERPRETER] = "interpreted",
                                         [JITSCOPE_V8_BASELINE] = "baseline",
                                         [JITSCOPE_V8_MAGLEV] = "maglev",
                                         [JITSCOPE_V8_TURBOFAN] = "optimised"};

const char *jitscope_v8_tier_name(enum jitscope_v8_tier tier) {
    return tier_names[tier];
}

static const char *after_any(const char *symbol, const char *const *tags, size_t count) {
    const char *rest = NULL;
    for (size_t i = 0; i < count && !rest; i++)
        rest = jitscope_spelling_after(symbol, tags[i]);
    return rest;
}

static const char *after_function_tag(const char *symbol) {
    static const char *const tags[] = {
        "JS:", "LazyCompile:", "Function:", "Script:", "InterpretedFunction:", "Eval:"};
    return after_any(symbol, tags, JITSCOPE_COUNT_OF(tags));
}

/* The last two are the wrappers around WebAssembly. A second colon would make it a name in C++. */
static bool is_stub(const char *symbol) {
    static const char *const tags[] = {
        "Builtin:", "BytecodeHandler:", "Stub:", "Handler:", "JS:js-to-wasm:", "JS:wasm-to-js:"};
    const char *name = after_any(symbol, tags, JITSCOPE_COUNT_OF(tags));
    return name && *name != ':';
}

/* An "o" before the mark is for code entered in mid-loop, and a "'" after it for code made for one closure.
 */
static enum jitscope_v8_tier take_mark(const char **text) {
    static const struct {
        const char *mark;
        enum jitscope_v8_tier tier;
    } marks[] = {
        {"~", JITSCOPE_V8_INTERPRETER}, {"^", JITSCOPE_V8_BASELINE}, {"+", JITSCOPE_V8_MAGLEV},
        {"o+", JITSCOPE_V8_MAGLEV},     {"*", JITSCOPE_V8_TURBOFAN}, {"o*", JITSCOPE_V8_TURBOFAN},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(marks); i++) {
        const char *rest = jitscope_spelling_after(*text, marks[i].mark);
        if (rest) {
            *text = rest + (*rest == '\'' && marks[i].tier >= JITSCOPE_V8_MAGLEV);
            return marks[i].tier;
        }
    }
    return JITSCOPE_V8_NONE;
}

enum jitscope_v8_tier jitscope_v8_symbol_tier(const char *symbol) {
    const char *text = after_function_tag(symbol);
    return text ? take_mark(&text) : JITSCOPE_V8_NONE;
}

/* Both a function's name ("get size") and a script's path may hold spaces. A path nearly always starts at the
   root or with a scheme; anything else is taken to have no space. */
static const char *space_before_script(const char *start, const char *end) {
    static const char *const openings[] = {" /", " file://", " node:", " http://", " https://"};
    const char *last = NULL;
    for (const char *space = start; (space = memchr(space, ' ', (size_t)(end - space))); last = space++)
        if (after_any(space, openings, JITSCOPE_COUNT_OF(openings)))
            return space;
    return last;
}

/* "*name /path/app.js:12:5", after the tag. Up to node 18 there is no column. */
static bool parse_function(const char *text, struct jitscope_vm_symbol *parsed) {
    bool has_loop_mark = *text == 'o';
    enum jitscope_v8_tier tier = take_mark(&text);
    const char *end = text + strlen(text), *script_end = end, *space = NULL;
    uint32_t column, line;
    if (jitscope_spelling_take_number(text, &script_end, ':', &column)) {
        if (!jitscope_spelling_take_number(text, &script_end, ':', &line)) {
            line = column;
            column = 0;
        }
        space = space_before_script(text, script_end);
    }
    if (space) {
        jitscope_spelling_set_file(parsed, space + 1, script_end);
        parsed->line = line;
        parsed->column = column;
        end = space;
    } else if (tier == JITSCOPE_V8_NONE) {
        return false;
    }
    parsed->name = end == text ? JITSCOPE_V8_ANONYMOUS : text;
    parsed->name_length = end == text ? strlen(JITSCOPE_V8_ANONYMOUS) : (size_t)(end - text);
    parsed->tier = tier_names[tier];
    /* The map lists a function's bytecode under the name of its copy of the interpreter's entry. */
    parsed->is_interpreted = parsed->may_be_data = tier == JITSCOPE_V8_INTERPRETER;
    parsed->is_osr = has_loop_mark && tier != JITSCOPE_V8_NONE;
    parsed->isolate_span = tier > JITSCOPE_V8_INTERPRETER ? CODE_RANGE_SIZE : 0;
    return true;
}

/* "RegExp:TEXT" and, from node 24, "RegExp.> src: 'TEXT' flags: ''". Only the latter keeps line breaks. */
static bool parse_pattern(const char *text, struct jitscope_vm_symbol *parsed) {
    bool is_quoted = strstr(text, " src: ");
    parsed->is_pattern = is_quoted || *text == ':';
    parsed->is_torn = is_quoted && (strstr(text, "\\x0a") || !strstr(text, "' flags: '"));
    parsed->isolate_span = parsed->is_pattern ? CODE_RANGE_SIZE : 0;
    return parsed->is_pattern;
}

static bool is_wasm(const char *text) {
    return jitscope_text_ends_with(text, "-liftoff") || jitscope_text_ends_with(text, "-turbofan");
}

bool jitscope_v8_symbol_parse(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed) {
    (void)module;
    const char *text = after_function_tag(symbol);
    if (text && parse_function(text, parsed))
        return true;
    parsed->is_announced_by_each = text && is_wasm(text) && !is_stub(symbol);
    if (parsed->is_announced_by_each)
        return true;
    text = jitscope_spelling_after(symbol, "RegExp");
    if (text)
        return parse_pattern(text, parsed);
    parsed->is_runtime = is_stub(symbol);
    parsed->opens_isolate = parsed->is_runtime && jitscope_spelling_after(symbol, "Builtin:");
    return parsed->is_runtime;
}

char *jitscope_v8_symbol_detach_script(const char *symbol, const char *name, const char *script) {
    if (jitscope_v8_symbol_tier(symbol) == JITSCOPE_V8_NONE)
        return NULL;
    bool is_accessor = jitscope_text_starts_with(name, "get ") || jitscope_text_starts_with(name, "set ");
    const char *space = strchr(name + (is_accessor ? strlen("get ") : 0), ' ');
    if (is_accessor && jitscope_script_name_may_be_code(name))
        space = strchr(name, ' ');
    if (!space ||
        (jitscope_script_name_is_rooted(script) && !jitscope_script_name_may_be_code(space) && space > name))
        return NULL;
    return space == name ? jitscope_must_format(JITSCOPE_V8_ANONYMOUS)
                         : jitscope_must_format("%.*s", (int)(space - name), name);
}
