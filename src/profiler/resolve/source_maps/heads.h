/* The head of a function in JavaScript or TypeScript: all that is written before its body. */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_HEADS_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_HEADS_H

#include "profiler/resolve/source_maps/tokens.h"

#define JITSCOPE_JS_MODIFIERS                                                                                \
    "async static get set public private protected override readonly abstract accessor declare"

enum jitscope_js_form {
    JITSCOPE_JS_FORM_ARROW,
    JITSCOPE_JS_FORM_FUNCTION,
    JITSCOPE_JS_FORM_METHOD,
    JITSCOPE_JS_FORM_CLASS, /* for the constructor that it gets if it has none */
};

/* Its parts are the numbers of tokens. */
struct jitscope_js_head {
    enum jitscope_js_form form;
    uint32_t first;
    uint32_t name;       /* a word, a string or the "[" of a computed one; or 0 */
    uint32_t parameters; /* the "(", an arrow's only parameter, or the word "class" */
};

/* For any token of a head, up to the start of its parameters. */
bool jitscope_js_head_read(const struct jitscope_js_tokens *tokens, uint32_t token,
                           struct jitscope_js_head *head_out);

/* For the first token of a parameter. */
bool jitscope_js_head_of_parameter(const struct jitscope_js_tokens *tokens, uint32_t token,
                                   struct jitscope_js_head *head_out);

/* Finds the class if the head is that of a constructor, or of a class. */
bool jitscope_js_head_find_class(const struct jitscope_js_tokens *tokens, const struct jitscope_js_head *head,
                                 struct jitscope_js_head *class_out);

/* Compilers for old targets move the body of an async function or a generator into a function of their own,
 * and pass that to a helper. Given a head that no person wrote, finds the one that was written. */
bool jitscope_js_head_find_lowered(const struct jitscope_js_tokens *tokens,
                                   const struct jitscope_js_head *head, struct jitscope_js_head *outer_out);

#endif
