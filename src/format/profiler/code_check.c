#include "format/profiler/code_check.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "base/array.h"
#include "format/profiler/code.h"

enum { KNOWN_FLAGS = JITSCOPE_CODE_REPORTED_LATE | JITSCOPE_CODE_UNREADABLE };

static int check_array(const void *items, size_t count, size_t limit, const char *what,
                       struct jitscope_error *error) {
    if (count > limit)
        return jitscope_error_set(error, -E2BIG, "it has %zu %s; the limit is %zu", count, what, limit);
    if (count && !items)
        return jitscope_error_set(error, -EINVAL, "it has %zu %s, but the pointer to them is NULL", count,
                                  what);
    return 0;
}

static int compare_addresses(const void *left, const void *right) {
    const struct jitscope_range *a = left, *b = right;
    return JITSCOPE_COMPARE(a->address, b->address);
}

static int check_overlap(const struct jitscope_code *code, struct jitscope_error *error) {
    struct jitscope_range *sorted = malloc(code->range_count * sizeof *sorted);
    if (!sorted)
        return -ENOMEM;
    memcpy(sorted, code->ranges, code->range_count * sizeof *sorted);
    qsort(sorted, code->range_count, sizeof *sorted, compare_addresses);
    int result = 0;
    for (size_t i = 1; i < code->range_count && result == 0; i++)
        if (sorted[i].address - sorted[i - 1].address < sorted[i - 1].size)
            result = jitscope_error_set(error, -EINVAL, "its ranges overlap at %#" PRIx64, sorted[i].address);
    free(sorted);
    return result;
}

static int check_ranges(const struct jitscope_code *code, struct jitscope_error *error) {
    if (!code->range_count)
        return jitscope_error_set(error, -EINVAL, "it has no code: give `start` and `size`, or `ranges`");
    uint64_t room = JITSCOPE_CODE_SIZE_LIMIT;
    for (size_t i = 0; i < code->range_count; i++) {
        const struct jitscope_range *range = &code->ranges[i];
        if (!range->address || !range->size || range->size > UINT64_MAX - range->address)
            return jitscope_error_set(error, -EINVAL, "range %zu is null, empty or past the last address", i);
        if (range->size > room)
            return jitscope_error_set(error, -E2BIG, "its code is larger than the limit of 256 MiB");
        room -= range->size;
    }
    return code->range_count > 1 ? check_overlap(code, error) : 0;
}

static int check_lines(const struct jitscope_code *code, struct jitscope_error *error) {
    uint64_t size = jitscope_code_total_size(code);
    uint32_t previous = 0;
    for (size_t i = 0; i < code->line_count; i++) {
        const struct jitscope_line *row = &code->lines[i];
        if (row->offset < previous)
            return jitscope_error_set(error, -EINVAL, "line row %zu is not sorted by offset", i);
        if (row->offset >= size)
            return jitscope_error_set(error, -EINVAL, "line row %zu is at offset %u of %" PRIu64 " bytes", i,
                                      row->offset, size);
        if (row->inline_call > code->inline_call_count)
            return jitscope_error_set(error, -EINVAL, "line row %zu names inlined call %u of %zu", i,
                                      row->inline_call, code->inline_call_count);
        previous = row->offset;
    }
    return 0;
}

static int check_depth(const struct jitscope_code *code, struct jitscope_error *error) {
    uint16_t *depths = calloc(code->inline_call_count + 1, sizeof *depths);
    if (!depths)
        return -ENOMEM;
    bool too_deep = false;
    for (size_t call = 1; call <= code->inline_call_count && !too_deep; call++) {
        depths[call] = depths[code->inline_calls[call - 1].parent] + 1;
        too_deep = depths[call] > JITSCOPE_CODE_DEPTH_LIMIT;
    }
    free(depths);
    if (too_deep)
        return jitscope_error_set(error, -E2BIG, "its inlined calls nest deeper than the limit of %d",
                                  JITSCOPE_CODE_DEPTH_LIMIT);
    return 0;
}

static int check_inline_calls(const struct jitscope_code *code, struct jitscope_error *error) {
    for (size_t i = 0; i < code->inline_call_count; i++) {
        const struct jitscope_inline_call *call = &code->inline_calls[i];
        if (!call->name || !*call->name)
            return jitscope_error_set(error, -EINVAL, "inlined call %zu has no name", i + 1);
        if (call->parent > i)
            return jitscope_error_set(error, -EINVAL, "inlined call %zu comes before its parent", i + 1);
    }
    return code->inline_call_count > JITSCOPE_CODE_DEPTH_LIMIT ? check_depth(code, error) : 0;
}

int jitscope_code_check(const struct jitscope_code *code, struct jitscope_error *error) {
    if (!code->name || !*code->name)
        return jitscope_error_set(error, -EINVAL, "it has no name");
    if (code->flags & ~(uint32_t)KNOWN_FLAGS)
        return jitscope_error_set(error, -EINVAL, "it has unknown flags: %#x", code->flags);
    int result = check_array(code->ranges, code->range_count, JITSCOPE_CODE_RANGE_LIMIT, "ranges", error);
    if (result == 0)
        result = check_array(code->lines, code->line_count, JITSCOPE_CODE_ROW_LIMIT, "line rows", error);
    if (result == 0)
        result = check_array(code->inline_calls, code->inline_call_count, JITSCOPE_CODE_ROW_LIMIT,
                             "inlined calls", error);
    if (result == 0)
        result = check_array(code->eh_frame, code->eh_frame_size, JITSCOPE_CODE_SIZE_LIMIT,
                             "bytes of unwind data", error);
    if (result == 0)
        result = check_ranges(code, error);
    if (result == 0)
        result = check_inline_calls(code, error);
    return result == 0 ? check_lines(code, error) : result;
}
