#include "agent/code.h"

#include <errno.h>

#include "agent/live.h"
#include "base/sized.h"
#include "format/profiler/code_check.h"

static int prepare_ranges(struct jitscope_scratch *scratch, struct jitscope_code *code,
                          struct jitscope_error *error) {
    struct jitscope_range only = {(uintptr_t)code->start, code->size, NULL};
    struct jitscope_code checked = *code;
    if (code->start || code->size) {
        if (code->range_count)
            return jitscope_error_set(error, -EINVAL, "it has both `start` and `ranges`");
        checked.ranges = &only;
        checked.range_count = 1;
    }
    int result = jitscope_code_check(&checked, error);
    if (result < 0)
        return result;
    if (JITSCOPE_ARRAY_RESERVE(&scratch->ranges, checked.range_count) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < checked.range_count; i++)
        scratch->ranges.items[i] = checked.ranges[i];
    jitscope_ranges_point_at_code(scratch->ranges.items, checked.range_count, code->flags);
    code->start = NULL;
    code->size = 0;
    code->ranges = scratch->ranges.items;
    code->range_count = checked.range_count;
    return 0;
}

static int prepare_unwind_data(struct jitscope_scratch *scratch, struct jitscope_batch *batch,
                               struct jitscope_code *code, struct jitscope_error *error) {
    uint64_t address = code->eh_frame_address ? code->eh_frame_address : (uintptr_t)code->eh_frame;
    if (batch->eh_frame != code->eh_frame || batch->eh_frame_size != code->eh_frame_size ||
        batch->eh_frame_address != address) {
        int result =
            jitscope_frame_index_fill(&scratch->frames, code->eh_frame, code->eh_frame_size, address, error);
        if (result < 0)
            return result;
        *batch = (struct jitscope_batch){batch->module, code->eh_frame, code->eh_frame_size, address};
    }
    code->eh_frame_address = code->ranges[0].address;
    jitscope_frame_copy(&scratch->eh_frame, &scratch->frames, code->ranges, code->range_count,
                        code->eh_frame_address);
    code->eh_frame_size = scratch->eh_frame.size;
    code->eh_frame = code->eh_frame_size ? scratch->eh_frame.data : NULL;
    return scratch->eh_frame.failed ? -ENOMEM : 0;
}

int jitscope_code_prepare(struct jitscope_agent *agent, struct jitscope_batch *batch,
                          const struct jitscope_code *given, struct jitscope_error *error,
                          struct jitscope_code *code_out) {
    int result = jitscope_sized_copy(code_out, sizeof *code_out, given, error);
    if (result < 0)
        return result;
    result = prepare_ranges(&agent->scratch, code_out, error);
    if (result == 0 && code_out->eh_frame_size)
        result = prepare_unwind_data(&agent->scratch, batch, code_out, error);
    if (result < 0 && result != -ENOMEM && code_out->name && *code_out->name)
        jitscope_error_prefix(error, result, code_out->name);
    if (!code_out->module)
        code_out->module = batch->module;
    return result;
}
