/* JavaScript or TypeScript as tokens, with its brackets paired.
 *
 * It is enough to find a function's name, and is no parser. What it misreads, such as the text in JSX, spoils
 * at most the rest of a line.
 */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_TOKENS_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_TOKENS_H

#include "profiler/resolve/source_maps/text.h"

/* Any other token is one mark of punctuation, and that character is its kind. */
enum {
    JITSCOPE_JS_NOTHING = 0,
    JITSCOPE_JS_WORD = 'w', /* a name, a keyword or a number */
    JITSCOPE_JS_STRING = 's',
    JITSCOPE_JS_LITERAL = 'l', /* a regular expression, or a piece of a template */
    JITSCOPE_JS_ARROW = 'a',
    JITSCOPE_JS_SUBSTITUTION = '$', /* the "${" in a template */
};

struct jitscope_js_token {
    uint32_t start;
    uint32_t length : 23;
    uint32_t starts_line : 1;
    uint32_t kind : 8;
    uint32_t partner; /* of a bracket */
    uint32_t parent;  /* the opening bracket around it */
};

/* Tokens are numbered from 1. Number 0, like any past the end, is a token of no kind. */
struct jitscope_js_tokens {
    const struct jitscope_js_text *text;
    JITSCOPE_ARRAY(struct jitscope_js_token) list;
};

/* Borrows the text. Free `list.items`. */
struct jitscope_js_tokens jitscope_js_tokens_scan(const struct jitscope_js_text *text);

/* The one that starts at a position, or 0. */
uint32_t jitscope_js_tokens_find(const struct jitscope_js_tokens *tokens, uint32_t position);

static inline const struct jitscope_js_token *jitscope_js_token(const struct jitscope_js_tokens *tokens,
                                                                uint32_t number) {
    return &tokens->list.items[number < tokens->list.count ? number : 0];
}

/* Whether it is of one of the kinds. */
static inline bool jitscope_js_token_is(const struct jitscope_js_tokens *tokens, uint32_t number,
                                        const char *kinds) {
    int kind = jitscope_js_token(tokens, number)->kind;
    return kind && strchr(kinds, kind);
}

/* Whether it is one of the words, which spaces separate. */
bool jitscope_js_token_reads(const struct jitscope_js_tokens *tokens, uint32_t number, const char *words);

#endif
