#include "profiler/resolve/generated.h"

#include <string.h>

#include "base/must.h"

struct jitscope_generated *jitscope_generated_create(uint64_t id, size_t range_count) {
    struct jitscope_generated *code =
        jitscope_must_allocate(1, sizeof *code + range_count * sizeof *code->ranges);
    code->id = id;
    code->range_count = range_count;
    return code;
}

void jitscope_generated_destroy(void *code) {
    struct jitscope_generated *generated = code;
    jitscope_binary_release(generated->object);
    free(generated->eh_frame);
    free(generated->name);
    free(generated);
}

struct jitscope_generated *jitscope_generated_from_code(uint64_t id, const struct jitscope_code *code) {
    struct jitscope_generated *copy = jitscope_generated_create(id, code->range_count);
    for (size_t i = 0; i < code->range_count; i++)
        copy->ranges[i] = (struct jitscope_range){code->ranges[i].address, code->ranges[i].size, NULL};
    copy->name = jitscope_must_have(strdup(code->name ? code->name : ""));
    if (code->eh_frame_size > 0) {
        copy->eh_frame =
            memcpy(jitscope_must_allocate(code->eh_frame_size, 1), code->eh_frame, code->eh_frame_size);
        copy->eh_frame_size = code->eh_frame_size;
        copy->eh_frame_address = code->eh_frame_address;
    }
    return copy;
}
