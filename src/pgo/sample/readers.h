/* The reader of each format, for read.c, and what they share. They may leave a part behind when they fail. */
#ifndef JITSCOPE_PGO_SAMPLE_READERS_H
#define JITSCOPE_PGO_SAMPLE_READERS_H

#include "pgo/sample/builder.h"
#include "pgo/sample/merge.h"
#include "pgo/sample/read.h"

struct jitscope_sample_input {
    struct jitscope_sample_profile *profile;
    struct jitscope_sample_builder builder;
    uint32_t dropped_bits;
    struct jitscope_error *error;
};

int jitscope_sample_read_text(struct jitscope_sample_input *input, struct jitscope_reader file);
int jitscope_sample_read_binary(struct jitscope_sample_input *input, struct jitscope_reader file);
int jitscope_sample_read_gcov(struct jitscope_sample_input *input, struct jitscope_reader file);

static inline struct jitscope_sample_place
jitscope_sample_input_place(const struct jitscope_sample_input *input, uint32_t line,
                            uint32_t discriminator) {
    uint32_t dropped = input->profile->traits.flow_sensitive ? input->dropped_bits : 0;
    return (struct jitscope_sample_place){line, discriminator & ~dropped};
}

/* Moves the builder's functions into the profile. */
static inline void jitscope_sample_input_flush(struct jitscope_sample_input *input) {
    struct jitscope_sample_function root = jitscope_sample_builder_finish(&input->builder);
    jitscope_sample_function_add(&input->profile->root, &root);
}

#endif
