#include "profiler/resolve/source_maps/heads.h"

/* In tokens, of which a pair of brackets and all within it count as one. */
enum { LONGEST_TYPE = 200, LONGEST_HEAD = 12 };

/* TypeScript's "<T>". These give the token beyond it, or the same if it is no end of such a list. */
static uint32_t skip_type_parameters(const struct jitscope_js_tokens *tokens, uint32_t from, bool backwards) {
    const char *inwards = backwards ? ">" : "<", *outwards = backwards ? "<" : ">";
    if (!jitscope_js_token_is(tokens, from, inwards))
        return from;
    uint32_t at = from, parent = jitscope_js_token(tokens, from)->parent;
    for (int depth = 0, steps = 0; steps < LONGEST_TYPE; steps++) {
        const struct jitscope_js_token *token = jitscope_js_token(tokens, at);
        if (token->parent != parent || !jitscope_js_token_is(tokens, at, "wsla<>()[]{}$,.|&=?:-"))
            break;
        depth += jitscope_js_token_is(tokens, at, inwards) - jitscope_js_token_is(tokens, at, outwards);
        at = token->partner ? token->partner : at;
        at = backwards ? at - 1 : at + 1;
        if (depth == 0)
            return at;
    }
    return from;
}

static bool arrow_follows_type(const struct jitscope_js_tokens *tokens, uint32_t colon) {
    for (uint32_t at = colon + 1, steps = 0; steps < LONGEST_TYPE; steps++) {
        uint32_t beyond = skip_type_parameters(tokens, at, false);
        if (beyond != at) {
            at = beyond;
            continue;
        }
        bool is_body = jitscope_js_token_is(tokens, at, "{") && !jitscope_js_token_is(tokens, at - 1, ":|&");
        if (is_body || !jitscope_js_token_is(tokens, at, "wsl([{$.|&-"))
            return jitscope_js_token_is(tokens, at, "a");
        bool may_be_function_type =
            jitscope_js_token_is(tokens, at, "(") && !jitscope_js_token_is(tokens, at + 1, "(");
        at = JITSCOPE_MAX(jitscope_js_token(tokens, at)->partner, at) + 1;
        at += may_be_function_type && jitscope_js_token_is(tokens, at, "a");
    }
    return false;
}

static uint32_t with_async(const struct jitscope_js_tokens *tokens, uint32_t first) {
    return first - jitscope_js_token_reads(tokens, first - 1, "async");
}

static bool read_arrow(const struct jitscope_js_tokens *tokens, uint32_t first, uint32_t parameters,
                       struct jitscope_js_head *head) {
    *head = (struct jitscope_js_head){JITSCOPE_JS_FORM_ARROW, with_async(tokens, first), 0, parameters};
    return true;
}

/* `last` is the token before the parameters and their types. */
static bool read_function(const struct jitscope_js_tokens *tokens, uint32_t last, uint32_t parameters,
                          struct jitscope_js_head *head) {
    bool has_name =
        jitscope_js_token_is(tokens, last, "w") && !jitscope_js_token_reads(tokens, last, "function");
    uint32_t keyword = last - has_name;
    keyword -= jitscope_js_token_is(tokens, keyword, "*");
    if (!jitscope_js_token_reads(tokens, keyword, "function"))
        return false;
    *head = (struct jitscope_js_head){JITSCOPE_JS_FORM_FUNCTION, with_async(tokens, keyword),
                                      has_name ? last : 0, parameters};
    return true;
}

static bool read_method(const struct jitscope_js_tokens *tokens, uint32_t last, uint32_t parameters,
                        struct jitscope_js_head *head) {
    last -= jitscope_js_token_is(tokens, last, "?");
    uint32_t name = jitscope_js_token_is(tokens, last, "]") ? jitscope_js_token(tokens, last)->partner : last;
    if (!jitscope_js_token_is(tokens, name, "ws[") ||
        !jitscope_js_token_is(tokens, jitscope_js_token(tokens, name)->parent, "{"))
        return false;
    uint32_t first = name - jitscope_js_token_is(tokens, name - 1, "*");
    while (name - first < LONGEST_HEAD && jitscope_js_token_reads(tokens, first - 1, JITSCOPE_JS_MODIFIERS) &&
           !jitscope_js_token(tokens, first)->starts_line)
        first--;
    /* A statement, or a call before the colon of a conditional or a case. */
    bool has_type = jitscope_js_token_is(tokens, jitscope_js_token(tokens, parameters)->partner + 1, ":");
    if ((!has_type && jitscope_js_token_reads(tokens, name, "if for while switch await")) ||
        !jitscope_js_token_is(tokens, first - 1, "wsl{};,)]>") ||
        jitscope_js_token_reads(tokens, first - 1, "case new await typeof extends"))
        return false;
    *head = (struct jitscope_js_head){JITSCOPE_JS_FORM_METHOD, first, name, parameters};
    return true;
}

static bool read_at_parameters(const struct jitscope_js_tokens *tokens, uint32_t at,
                               struct jitscope_js_head *head) {
    if (jitscope_js_token_is(tokens, at, "w") && jitscope_js_token_is(tokens, at + 1, "a"))
        return read_arrow(tokens, at, at, head);
    if (!jitscope_js_token_is(tokens, at, "(") || !jitscope_js_token(tokens, at)->partner)
        return false;
    uint32_t after = jitscope_js_token(tokens, at)->partner + 1,
             last = skip_type_parameters(tokens, at - 1, true);
    if (jitscope_js_token_is(tokens, after, "a"))
        return read_arrow(tokens, last + 1, at, head);
    if (!jitscope_js_token_is(tokens, after, "{:"))
        return false;
    if (read_function(tokens, last, at, head))
        return true;
    bool may_be_arrow = !jitscope_js_token_is(tokens, last, "ws]") ||
                        jitscope_js_token_reads(tokens, last, "async return default yield await");
    if (may_be_arrow && jitscope_js_token_is(tokens, after, ":") && arrow_follows_type(tokens, after))
        return read_arrow(tokens, last + 1, at, head);
    return read_method(tokens, last, at, head);
}

static bool read_class(const struct jitscope_js_tokens *tokens, uint32_t at, struct jitscope_js_head *head) {
    if (!jitscope_js_token_reads(tokens, at, "class") || jitscope_js_token_is(tokens, at - 1, ".") ||
        !jitscope_js_token_is(tokens, at + 1, "w{<"))
        return false;
    bool has_name = jitscope_js_token_is(tokens, at + 1, "w") &&
                    !jitscope_js_token_reads(tokens, at + 1, "extends implements");
    *head = (struct jitscope_js_head){JITSCOPE_JS_FORM_CLASS, at, has_name ? at + 1 : 0, at};
    return true;
}

bool jitscope_js_head_read(const struct jitscope_js_tokens *tokens, uint32_t token,
                           struct jitscope_js_head *head_out) {
    bool is_past_name = false;
    if (read_class(tokens, token - 1, head_out) && head_out->name == token)
        return true;
    for (int steps = 0; steps < LONGEST_HEAD; steps++) {
        token = skip_type_parameters(tokens, token, false);
        if (read_at_parameters(tokens, token, head_out) || read_class(tokens, token, head_out))
            return true;
        bool is_keyword =
            jitscope_js_token_is(tokens, token, "*") ||
            jitscope_js_token_reads(tokens, token, "export default function " JITSCOPE_JS_MODIFIERS);
        if (is_past_name || !(is_keyword || jitscope_js_token_is(tokens, token, "ws[")))
            return false;
        is_past_name = !is_keyword;
        token = JITSCOPE_MAX(jitscope_js_token(tokens, token)->partner, token) + 1;
    }
    return false;
}

bool jitscope_js_head_of_parameter(const struct jitscope_js_tokens *tokens, uint32_t token,
                                   struct jitscope_js_head *head_out) {
    if (jitscope_js_token_is(tokens, token + 1, "a"))
        return read_at_parameters(tokens, token, head_out);
    bool starts_one =
        jitscope_js_token_is(tokens, token - 1, "(,)") ||
        (jitscope_js_token_is(tokens, token - 1, ".") && jitscope_js_token_is(tokens, token - 2, ".")) ||
        jitscope_js_token_reads(tokens, token - 1, JITSCOPE_JS_MODIFIERS);
    return starts_one && read_at_parameters(tokens, jitscope_js_token(tokens, token)->parent, head_out);
}

bool jitscope_js_head_find_class(const struct jitscope_js_tokens *tokens, const struct jitscope_js_head *head,
                                 struct jitscope_js_head *class_out) {
    if (head->form == JITSCOPE_JS_FORM_CLASS)
        return read_class(tokens, head->first, class_out);
    if (head->form != JITSCOPE_JS_FORM_METHOD || !jitscope_js_token_reads(tokens, head->name, "constructor"))
        return false;
    uint32_t at = jitscope_js_token(tokens, head->name)->parent - 1;
    for (int steps = 0; steps < LONGEST_TYPE; steps++) {
        at = skip_type_parameters(tokens, at, true);
        if (read_class(tokens, at, class_out))
            return true;
        if (!jitscope_js_token_is(tokens, at, "w.,)]"))
            return false;
        uint32_t opening = jitscope_js_token(tokens, at)->partner;
        at = (opening ? opening : at) - 1;
    }
    return false;
}

bool jitscope_js_head_find_lowered(const struct jitscope_js_tokens *tokens,
                                   const struct jitscope_js_head *head, struct jitscope_js_head *outer_out) {
    uint32_t call = jitscope_js_token(tokens, head->first)->parent, before = call - 2;
    bool is_helper =
             jitscope_js_token_reads(tokens, call - 1, "__awaiter __generator __async __asyncGenerator"),
         /* A minifier renames the helper. */
        looks_so = jitscope_js_token_is(tokens, head->parameters - 1, "*") &&
                   jitscope_js_token_reads(tokens, call + 1, "this null void");
    if (head->form != JITSCOPE_JS_FORM_FUNCTION || !jitscope_js_token_is(tokens, call, "(") ||
        !(is_helper || looks_so))
        return false;
    if (jitscope_js_token_is(tokens, before, "."))
        before -= 2;
    if (jitscope_js_token_reads(tokens, before, "return"))
        before = jitscope_js_token(tokens, before)->parent;
    else if (!jitscope_js_token_is(tokens, before, "a"))
        return false;
    uint32_t last = before - 1 - jitscope_js_token_is(tokens, before - 1, "a"),
             opening = jitscope_js_token(tokens, last)->partner;
    return read_at_parameters(tokens, opening ? opening : last, outer_out);
}
