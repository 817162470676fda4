#include "format/profiler/spans.h"

#include <errno.h>

#include "format/profiler/code.h"

const struct jitscope_range *jitscope_spans_next_range(struct jitscope_span_walk *walk) {
    const struct jitscope_range *next = walk->range ? walk->range + 1 : walk->code->ranges;
    if (next == walk->code->ranges + walk->code->range_count)
        return NULL;
    walk->range = next;
    walk->offset = walk->range_end;
    walk->range_end += next->size;
    return next;
}

const char *jitscope_spans_file(const struct jitscope_code *code, const struct jitscope_span *span) {
    const char *file = jitscope_code_line_file(code, span->row);
    return file && *file ? file : "<unknown>";
}

struct outliner {
    struct jitscope_outline *outline;
    const struct jitscope_code *code;
    size_t open;      /* the innermost extent that has not ended */
    uint64_t address; /* of the span that comes next */
};

static int open_extent(struct outliner *outliner, uint32_t call) {
    struct jitscope_outline *outline = outliner->outline;
    size_t index = outline->extents.count;
    struct jitscope_extent *extent = JITSCOPE_ARRAY_PUSH(&outline->extents);
    if (!extent)
        return -ENOMEM;
    *extent = (struct jitscope_extent){.call = call,
                                       .address = outliner->address,
                                       .first_span = outline->spans.count,
                                       .parent = call ? outliner->open : index};
    outliner->open = index;
    return 0;
}

/* A parent's number is lower than its child's, so this ends every open call that cannot be around `call`. */
static void close_calls_above(struct outliner *outliner, int64_t call) {
    struct jitscope_outline *outline = outliner->outline;
    for (;;) {
        struct jitscope_extent *extent = &outline->extents.items[outliner->open];
        if (extent->call <= call)
            return;
        extent->size = outliner->address - extent->address;
        extent->end_span = outline->spans.count;
        extent->end = outline->extents.count;
        if (!extent->call)
            return;
        outliner->open = extent->parent;
    }
}

static int enter_call(struct outliner *outliner, uint32_t call) {
    close_calls_above(outliner, call);
    if (outliner->outline->extents.items[outliner->open].call == call)
        return 0;
    int result = enter_call(outliner, outliner->code->inline_calls[call - 1].parent);
    return result < 0 ? result : open_extent(outliner, call);
}

int jitscope_outline_fill(struct jitscope_outline *outline, const struct jitscope_code *code) {
    outline->spans.count = outline->extents.count = 0;
    if (JITSCOPE_ARRAY_RESERVE(&outline->spans, code->line_count + code->range_count) < 0)
        return -ENOMEM;
    struct outliner outliner = {.outline = outline, .code = code};
    struct jitscope_span_walk walk = {.code = code};
    while (jitscope_spans_next_range(&walk)) {
        outliner.address = walk.range->address;
        if (open_extent(&outliner, 0) < 0)
            return -ENOMEM;
        for (struct jitscope_span span; jitscope_spans_next(&walk, &span); outliner.address += span.size) {
            if (enter_call(&outliner, span.row->inline_call) < 0)
                return -ENOMEM;
            outline->spans.items[outline->spans.count++] = span;
        }
        close_calls_above(&outliner, -1);
    }
    return 0;
}

void jitscope_outline_free(struct jitscope_outline *outline) {
    free(outline->spans.items);
    free(outline->extents.items);
    *outline = (struct jitscope_outline){0};
}
