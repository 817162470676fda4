/* What a function is called in JavaScript or TypeScript, by the rules that V8 has for its own profiles. */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_NAMES_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_NAMES_H

#include "profiler/resolve/source_maps/heads.h"

enum { JITSCOPE_JS_NAME_PARTS = 8 };

struct jitscope_js_name {
    uint32_t accessor;                      /* the word "get" or "set", or 0 */
    uint32_t parts[JITSCOPE_JS_NAME_PARTS]; /* words or strings, which dots join */
    size_t count;                           /* 0 for an anonymous function */
    bool is_computed;
};

/* Its own name, that of its class for a constructor, or else its binding. */
struct jitscope_js_name jitscope_js_name_find(const struct jitscope_js_tokens *tokens,
                                              const struct jitscope_js_head *head);

/* The variable or property that it is the value of. */
struct jitscope_js_name jitscope_js_name_find_binding(const struct jitscope_js_tokens *tokens,
                                                      const struct jitscope_js_head *head);

/* Appends it as text. Each of `spellings` that is not NULL takes the place of that part. */
void jitscope_js_name_append(const struct jitscope_js_tokens *tokens, const struct jitscope_js_name *name,
                             const char *const spellings[JITSCOPE_JS_NAME_PARTS],
                             struct jitscope_buffer *text);

#endif
