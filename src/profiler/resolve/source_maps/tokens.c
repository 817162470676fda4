#include "profiler/resolve/source_maps/tokens.h"

#include "base/must.h"

enum { MAX_TOKEN_LENGTH = (1 << 23) - 1 };

struct scanner {
    struct jitscope_js_tokens tokens;
    uint32_t at;
    uint32_t open; /* the innermost bracket */
    bool starts_line;
    bool has_stray_quote; /* on this line, where none is then taken to start a string */
};

static uint16_t peek(const struct scanner *scanner, uint32_t position) {
    return jitscope_js_text_at(scanner->tokens.text, position);
}

static uint32_t last_token(const struct scanner *scanner) {
    return (uint32_t)scanner->tokens.list.count - 1;
}

static void add(struct scanner *scanner, int kind, uint32_t end) {
    JITSCOPE_MUST_APPEND(
        &scanner->tokens.list,
        (struct jitscope_js_token){.start = scanner->at,
                                   .length = JITSCOPE_MIN(end - scanner->at, MAX_TOKEN_LENGTH),
                                   .starts_line = scanner->starts_line,
                                   .kind = (uint8_t)kind,
                                   .parent = scanner->open});
    scanner->at = end;
    scanner->starts_line = false;
}

static void add_opening(struct scanner *scanner, int kind, uint32_t end) {
    add(scanner, kind, end);
    scanner->open = last_token(scanner);
}

/* From its backquote, or from the end of a substitution. */
static void add_template_piece(struct scanner *scanner, uint32_t position) {
    uint32_t length = scanner->tokens.text->length;
    for (; position < length && peek(scanner, position) != '`'; position++) {
        if (peek(scanner, position) == '$' && peek(scanner, position + 1) == '{') {
            add(scanner, JITSCOPE_JS_LITERAL, position);
            add_opening(scanner, JITSCOPE_JS_SUBSTITUTION, position + 2);
            return;
        }
        position += peek(scanner, position) == '\\';
    }
    add(scanner, JITSCOPE_JS_LITERAL, JITSCOPE_MIN(position + 1, length));
}

/* Braces are trusted over the other brackets, which are more common in text that is no code. */
static void add_closing(struct scanner *scanner, int kind) {
    const struct jitscope_js_tokens *tokens = &scanner->tokens;
    while (kind == '}' && jitscope_js_token_is(tokens, scanner->open, "(["))
        scanner->open = tokens->list.items[scanner->open].parent;
    uint32_t opening = scanner->open;
    bool is_paired = jitscope_js_token_is(tokens, opening, kind == '}' ? "{$" : kind == ')' ? "(" : "[");
    if (is_paired)
        scanner->open = tokens->list.items[opening].parent;
    add(scanner, kind, scanner->at + 1);
    if (!is_paired)
        return;
    tokens->list.items[opening].partner = last_token(scanner);
    tokens->list.items[last_token(scanner)].partner = opening;
    if (tokens->list.items[opening].kind == JITSCOPE_JS_SUBSTITUTION)
        add_template_piece(scanner, scanner->at);
}

/* For a string or a regular expression. */
static void add_quoted(struct scanner *scanner, uint16_t quote) {
    bool is_in_class = false;
    for (uint32_t i = scanner->at + 1; i < scanner->tokens.text->length && !scanner->has_stray_quote; i++) {
        uint16_t unit = peek(scanner, i);
        if (unit == '\n' || unit == '\r')
            break;
        if (unit == quote && !is_in_class) {
            add(scanner, quote == '/' ? JITSCOPE_JS_LITERAL : JITSCOPE_JS_STRING, i + 1);
            return;
        }
        if (unit == '\\')
            i += peek(scanner, i + 1) == '\r' && peek(scanner, i + 2) == '\n' ? 2 : 1;
        else if (quote == '/' && (unit == '[' || unit == ']'))
            is_in_class = unit == '[';
    }
    scanner->has_stray_quote = true;
    add(scanner, quote, scanner->at + 1);
}

static bool starts_pattern(const struct scanner *scanner) {
    const struct jitscope_js_tokens *tokens = &scanner->tokens;
    uint32_t last = last_token(scanner);
    const struct jitscope_js_token *token = jitscope_js_token(tokens, last);
    switch (token->kind) {
    case JITSCOPE_JS_WORD:
        return !jitscope_js_token_is(tokens, last - 1, ".") &&
               jitscope_js_token_reads(tokens, last,
                                       "return typeof case do else in of void yield await throw");
    case ')':
        return jitscope_js_token_reads(tokens, token->partner - 1, "if for while");
    case '}': /* in JSX, "{a}/>" and "{a}/{b}" */
        return peek(scanner, scanner->at + 1) != '>' && peek(scanner, scanner->at + 1) != '{';
    case '+':
    case '-':
        return jitscope_js_token(tokens, last - 1)->kind != token->kind;
    case '!': /* after a value it is TypeScript's */
        return !jitscope_js_token_is(tokens, last - 1, "w)]") || peek(scanner, scanner->at + 1) != ' ';
    default:
        return !jitscope_js_token_is(tokens, last, "sl]<");
    }
}

static void skip_comment(struct scanner *scanner) {
    uint32_t length = scanner->tokens.text->length, end = scanner->at + 2;
    if (peek(scanner, scanner->at + 1) == '*') {
        while (end < length && !(peek(scanner, end) == '*' && peek(scanner, end + 1) == '/'))
            end++;
        end += 2;
    } else {
        while (end < length && !jitscope_js_unit_ends_line(peek(scanner, end)))
            end++;
    }
    scanner->at = end;
}

static void add_word(struct scanner *scanner) {
    uint32_t end = scanner->at + 1;
    while (jitscope_js_unit_is_in_word(peek(scanner, end)) || peek(scanner, end) == '\\')
        end++;
    add(scanner, JITSCOPE_JS_WORD, end);
}

static void scan_next(struct scanner *scanner) {
    uint16_t unit = peek(scanner, scanner->at), next = peek(scanner, scanner->at + 1);
    if (jitscope_js_unit_is_space(unit)) {
        scanner->starts_line |= jitscope_js_unit_ends_line(unit);
        scanner->has_stray_quote &= !jitscope_js_unit_ends_line(unit);
        scanner->at++;
    } else if ((unit == '/' && (next == '/' || next == '*')) || (unit == '#' && next == '!')) {
        skip_comment(scanner);
    } else if (jitscope_js_unit_is_in_word(unit) || unit == '#' || unit == '\\') {
        add_word(scanner);
    } else if (unit == '"' || unit == '\'' || (unit == '/' && starts_pattern(scanner))) {
        add_quoted(scanner, unit);
    } else if (unit == '`') {
        add_template_piece(scanner, scanner->at + 1);
    } else if (unit == '(' || unit == '[' || unit == '{') {
        add_opening(scanner, unit, scanner->at + 1);
    } else if (unit == ')' || unit == ']' || unit == '}') {
        add_closing(scanner, unit);
    } else if (unit == '=' && next == '>') {
        add(scanner, JITSCOPE_JS_ARROW, scanner->at + 2);
    } else {
        add(scanner, unit, scanner->at + 1);
    }
}

struct jitscope_js_tokens jitscope_js_tokens_scan(const struct jitscope_js_text *text) {
    struct scanner scanner = {.tokens.text = text, .starts_line = true};
    JITSCOPE_MUST_APPEND(&scanner.tokens.list, (struct jitscope_js_token){0});
    while (scanner.at < text->length)
        scan_next(&scanner);
    return scanner.tokens;
}

static int compare_start(const void *position, const void *token) {
    return JITSCOPE_COMPARE(*(const uint32_t *)position, ((const struct jitscope_js_token *)token)->start);
}

uint32_t jitscope_js_tokens_find(const struct jitscope_js_tokens *tokens, uint32_t position) {
    const struct jitscope_js_token *found =
        bsearch(&position, tokens->list.items + 1, tokens->list.count - 1, sizeof *found, compare_start);
    return found ? (uint32_t)(found - tokens->list.items) : 0;
}

bool jitscope_js_token_reads(const struct jitscope_js_tokens *tokens, uint32_t number, const char *words) {
    const struct jitscope_js_token *token = jitscope_js_token(tokens, number);
    while (token->kind == JITSCOPE_JS_WORD && *words) {
        size_t length = strcspn(words, " "), same = 0;
        while (length == token->length && same < length &&
               tokens->text->units[token->start + same] == words[same])
            same++;
        if (same == length)
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}
