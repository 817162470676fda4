#include "pgo/sample/builder.h"

#include "pgo/sample/merge.h"

static uint32_t narrow(size_t count) {
    if (count > UINT32_MAX)
        jitscope_must_give_up();
    return count;
}

void jitscope_sample_builder_leave(struct jitscope_sample_builder *builder) {
    struct jitscope_sample_open_function *open = &builder->open.items[--builder->open.count];
    struct jitscope_sample_function *function = &open->function;
    function->count_count = narrow(builder->counts.count - open->first_count);
    function->inlinee_count = narrow(builder->inlinees.count - open->first_inlinee);
    if (function->count_count)
        function->counts = jitscope_must_copy(builder->counts.items + open->first_count,
                                              function->count_count, sizeof *function->counts);
    if (function->inlinee_count)
        function->inlinees = jitscope_must_copy(builder->inlinees.items + open->first_inlinee,
                                                function->inlinee_count, sizeof *function->inlinees);
    builder->counts.count = open->first_count;
    builder->inlinees.count = open->first_inlinee;
    jitscope_sample_function_settle(function);
    jitscope_sample_builder_adopt(builder, *function);
}

struct jitscope_sample_function jitscope_sample_builder_finish(struct jitscope_sample_builder *builder) {
    while (builder->open.count)
        jitscope_sample_builder_leave(builder);
    struct jitscope_sample_function root = {.inlinees = builder->inlinees.items,
                                            .inlinee_count = narrow(builder->inlinees.count)};
    jitscope_sample_function_settle(&root);
    free(builder->open.items);
    free(builder->counts.items);
    *builder = (struct jitscope_sample_builder){0};
    return root;
}
