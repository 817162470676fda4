#include "profiler/resolve/source_maps/names.h"

#define DECLARATIONS "const let var using"
#define TYPE_OPERATORS "typeof keyof readonly new abstract unique asserts is"

enum { LONGEST_TYPE = 200, LONGEST_PART = 256 };

static struct jitscope_js_name one_part(uint32_t token) {
    return (struct jitscope_js_name){.parts = {token}, .count = 1};
}

/* From "a.prototype.b" and "this.b", V8 makes "a.b" and "b". */
static struct jitscope_js_name read_dotted(const struct jitscope_js_tokens *tokens, uint32_t last) {
    struct jitscope_js_name name = {0};
    if (!jitscope_js_token_is(tokens, last, "w"))
        return name;
    uint32_t first = last;
    while (last - first < 2 * (JITSCOPE_JS_NAME_PARTS - 1) && jitscope_js_token_is(tokens, first - 1, ".") &&
           jitscope_js_token_is(tokens, first - 2, "w"))
        first -= 2;
    for (uint32_t at = first; at <= last; at += 2)
        if (at == last || !jitscope_js_token_reads(tokens, at, "this prototype"))
            name.parts[name.count++] = at;
    return name;
}

/* Walks back from a type's last token to the colon before it. Gives 0 if that is no type. Without
 * semicolons, two words in a row are all that shows where a statement ends. */
static uint32_t find_colon_of_type(const struct jitscope_js_tokens *tokens, uint32_t at) {
    for (int depth = 0, steps = 0; steps < LONGEST_TYPE && depth >= 0; steps++, at--) {
        if (depth == 0 && jitscope_js_token_is(tokens, at, ":"))
            return at;
        if (!jitscope_js_token_is(tokens, at, depth ? "wsla)]}<>.|&,=?:" : "wsla)]}>.|&"))
            return 0;
        if (depth == 0 && jitscope_js_token_is(tokens, at, "ws") &&
            !jitscope_js_token_is(tokens, at - 1, ":|&.a") &&
            !jitscope_js_token_reads(tokens, at - 1, TYPE_OPERATORS) &&
            !jitscope_js_token_reads(tokens, at, TYPE_OPERATORS))
            return 0;
        depth += jitscope_js_token_is(tokens, at, ">") - jitscope_js_token_is(tokens, at, "<");
        uint32_t opening = jitscope_js_token(tokens, at)->partner;
        at = opening ? opening : at;
    }
    return 0;
}

/* In "{key: variable = value}". */
static bool is_in_pattern(const struct jitscope_js_tokens *tokens, uint32_t token) {
    uint32_t brace = jitscope_js_token(tokens, token)->parent;
    return jitscope_js_token_is(tokens, brace, "{") &&
           (jitscope_js_token_is(tokens, brace - 1, "(,") ||
            jitscope_js_token_reads(tokens, brace - 1, DECLARATIONS));
}

/* The name in "name: Type", or 0. */
static uint32_t find_typed_name(const struct jitscope_js_tokens *tokens, uint32_t last) {
    uint32_t colon = find_colon_of_type(tokens, last);
    uint32_t name = colon - 1 - jitscope_js_token_is(tokens, colon - 1, "?!");
    if (!jitscope_js_token_is(tokens, name, "ws") || jitscope_js_token_reads(tokens, name, "default") ||
        is_in_pattern(tokens, name))
        return 0;
    bool is_declared =
        jitscope_js_token_is(tokens, name - 1, "{};,()") ||
        jitscope_js_token_reads(tokens, name - 1, DECLARATIONS " " JITSCOPE_JS_MODIFIERS) ||
        (jitscope_js_token(tokens, name)->starts_line && !jitscope_js_token_is(tokens, name - 1, "?"));
    return is_declared ? name : 0;
}

static struct jitscope_js_name read_target(const struct jitscope_js_tokens *tokens, uint32_t last) {
    uint32_t typed = find_typed_name(tokens, last);
    if (typed)
        return one_part(typed);
    return jitscope_js_token_is(tokens, last, "s") ? one_part(last) : read_dotted(tokens, last);
}

/* Whether what ends before `next` is only called, or is the object of a member. */
static bool is_used_at_once(const struct jitscope_js_tokens *tokens, uint32_t next) {
    return jitscope_js_token_is(tokens, next, ".") ||
           (jitscope_js_token_is(tokens, next, "(") && !jitscope_js_token(tokens, next)->starts_line);
}

/* The token after the body of a function that is no arrow, or 0. */
static uint32_t skip_body(const struct jitscope_js_tokens *tokens, const struct jitscope_js_head *head) {
    uint32_t body = jitscope_js_token(tokens, head->parameters)->partner + 1;
    return head->form == JITSCOPE_JS_FORM_FUNCTION && jitscope_js_token_is(tokens, body, "{")
               ? jitscope_js_token(tokens, body)->partner + 1
               : 0;
}

/* esbuild keeps names with `__name(function, "name")`. */
static uint32_t find_kept_name(const struct jitscope_js_tokens *tokens, uint32_t first) {
    uint32_t last = jitscope_js_token(tokens, first - 1)->partner - 1;
    return jitscope_js_token_is(tokens, first - 1, "(") &&
                   jitscope_js_token_reads(tokens, first - 2, "__name") &&
                   jitscope_js_token_is(tokens, last, "s")
               ? last
               : 0;
}

struct jitscope_js_name jitscope_js_name_find_binding(const struct jitscope_js_tokens *tokens,
                                                      const struct jitscope_js_head *head) {
    uint32_t before = head->first - 1, next = skip_body(tokens, head),
             kept = find_kept_name(tokens, head->first);
    if (kept)
        return one_part(kept);
    while (jitscope_js_token_is(tokens, before, "(") && !is_used_at_once(tokens, next) &&
           !jitscope_js_token_reads(tokens, before - 1, "default"))
        next = jitscope_js_token(tokens, before--)->partner + 1;
    if (is_used_at_once(tokens, next))
        return (struct jitscope_js_name){0};
    if (jitscope_js_token_is(tokens, before, "="))
        return read_target(tokens, before - 1);
    if (jitscope_js_token_is(tokens, before, ":") && jitscope_js_token_is(tokens, before - 1, "ws") &&
        jitscope_js_token_is(tokens, before - 2, "{,"))
        return one_part(before - 1);
    if (jitscope_js_token_reads(tokens, before, "default") &&
        jitscope_js_token_reads(tokens, before - 1, "export"))
        return one_part(before);
    return (struct jitscope_js_name){0};
}

/* Only one such as [Symbol.iterator] or ["name"], since any other expression is no name to show. */
static struct jitscope_js_name read_computed(const struct jitscope_js_tokens *tokens, uint32_t bracket) {
    uint32_t last = jitscope_js_token(tokens, bracket)->partner - 1;
    if (last == bracket + 1 && jitscope_js_token_is(tokens, last, "s"))
        return one_part(last);
    struct jitscope_js_name name = read_dotted(tokens, last);
    name.is_computed = true;
    return name.count && name.parts[0] == bracket + 1 ? name : (struct jitscope_js_name){0};
}

struct jitscope_js_name jitscope_js_name_find(const struct jitscope_js_tokens *tokens,
                                              const struct jitscope_js_head *head) {
    struct jitscope_js_head class;
    if (jitscope_js_head_find_class(tokens, head, &class))
        head = &class;
    if (!head->name)
        return jitscope_js_name_find_binding(tokens, head);
    struct jitscope_js_name name = jitscope_js_token_is(tokens, head->name, "[")
                                       ? read_computed(tokens, head->name)
                                       : one_part(head->name);
    if (head->form == JITSCOPE_JS_FORM_METHOD && head->first < head->name &&
        jitscope_js_token_reads(tokens, head->name - 1, "get set"))
        name.accessor = head->name - 1;
    return name;
}

static void append_token(const struct jitscope_js_tokens *tokens, uint32_t number,
                         struct jitscope_buffer *text) {
    const struct jitscope_js_token *token = jitscope_js_token(tokens, number);
    uint32_t quote = token->kind == JITSCOPE_JS_STRING, start = token->start + quote;
    jitscope_js_text_append(tokens->text, start,
                            start + JITSCOPE_MIN(token->length - 2 * quote, LONGEST_PART), text);
}

void jitscope_js_name_append(const struct jitscope_js_tokens *tokens, const struct jitscope_js_name *name,
                             const char *const spellings[JITSCOPE_JS_NAME_PARTS],
                             struct jitscope_buffer *text) {
    for (size_t i = 0; i < name->count; i++) {
        if (i == 0 && name->accessor) {
            append_token(tokens, name->accessor, text);
            jitscope_buffer_printf(text, " ");
        }
        jitscope_buffer_printf(text, "%s", i > 0 ? "." : name->is_computed ? "[" : "");
        if (spellings[i])
            jitscope_buffer_printf(text, "%.*s", LONGEST_PART, spellings[i]);
        else
            append_token(tokens, name->parts[i], text);
    }
    if (name->is_computed)
        jitscope_buffer_printf(text, "]");
}
