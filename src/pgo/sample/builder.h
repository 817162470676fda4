/* Makes the functions of a profile, in any order and with any repeats, which are added up:
 *
 *     jitscope_sample_builder_enter(&builder, (struct jitscope_sample_function){.name = main, .head = 1});
 *     jitscope_sample_builder_count(&builder, (struct jitscope_sample_count){{3, 1}, .samples = 50});
 *     jitscope_sample_builder_enter(&builder, (struct jitscope_sample_function){.place = {4}, .name = f});
 *     ...
 *     jitscope_sample_builder_leave(&builder);
 *     jitscope_sample_builder_leave(&builder);
 *     profile.root = jitscope_sample_builder_finish(&builder);
 *
 * What the open functions have so far lies on two stacks, so each gets arrays of its exact size. */
#ifndef JITSCOPE_PGO_SAMPLE_BUILDER_H
#define JITSCOPE_PGO_SAMPLE_BUILDER_H

#include "base/must.h"
#include "pgo/sample/profile.h"

struct jitscope_sample_open_function {
    struct jitscope_sample_function function;
    size_t first_count, first_inlinee;
};

/* Zero it to start. */
struct jitscope_sample_builder {
    JITSCOPE_ARRAY(struct jitscope_sample_open_function) open;
    JITSCOPE_ARRAY(struct jitscope_sample_count) counts;
    JITSCOPE_ARRAY(struct jitscope_sample_function) inlinees;
};

/* Opens an inlinee of the open function or, if none is open, an outermost function. It has no arrays yet. */
static inline void jitscope_sample_builder_enter(struct jitscope_sample_builder *builder,
                                                 struct jitscope_sample_function function) {
    JITSCOPE_MUST_APPEND(&builder->open, (struct jitscope_sample_open_function){
                                             function, builder->counts.count, builder->inlinees.count});
}

/* The innermost open function, whose numbers may still be changed. */
static inline struct jitscope_sample_function *
jitscope_sample_builder_function(const struct jitscope_sample_builder *builder) {
    return &builder->open.items[builder->open.count - 1].function;
}

static inline void jitscope_sample_builder_count(struct jitscope_sample_builder *builder,
                                                 struct jitscope_sample_count count) {
    JITSCOPE_MUST_APPEND(&builder->counts, count);
}

void jitscope_sample_builder_leave(struct jitscope_sample_builder *builder);

/* Takes over a whole function, as if it had been entered and left. */
static inline void jitscope_sample_builder_adopt(struct jitscope_sample_builder *builder,
                                                 struct jitscope_sample_function function) {
    JITSCOPE_MUST_APPEND(&builder->inlinees, function);
}

/* Closes what is open, and returns the root. The builder is then as new. */
struct jitscope_sample_function jitscope_sample_builder_finish(struct jitscope_sample_builder *builder);

#endif
