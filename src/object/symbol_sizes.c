#include "object/symbol_sizes.h"

/* At one address: those with a size, the largest first; then those without; then labels. */
static int compare_symbols(const void *left, const void *right) {
    const struct jitscope_symbol *a = left, *b = right;
    if (a->span.start != b->span.start)
        return JITSCOPE_COMPARE(a->span.start, b->span.start);
    if (a->extent != b->extent)
        return JITSCOPE_COMPARE(a->extent, b->extent);
    return JITSCOPE_COMPARE(b->span.size, a->span.size);
}

static uint64_t find_end(const struct jitscope_frame_entries *frames, jitscope_code_measure *measure,
                         struct jitscope_interval most) {
    struct jitscope_interval entry;
    if (jitscope_frame_entries_find(frames, most.start, &entry))
        return JITSCOPE_MIN(jitscope_interval_end(most), jitscope_interval_end(entry));
    most.size = JITSCOPE_MIN(most.size, jitscope_frame_entries_next(frames, most.start) - most.start);
    const uint8_t *code = jitscope_layout_code(frames->layout, most);
    return most.start +
           (measure && code ? measure(frames->layout->header.e_machine, code, most.size) : most.size);
}

void jitscope_symbol_sizes_settle(struct jitscope_symbols *symbols,
                                  const struct jitscope_frame_entries *frames,
                                  jitscope_code_measure *measure) {
    JITSCOPE_ARRAY_SORT(&symbols->list, compare_symbols);
    struct jitscope_symbol *list = symbols->list.items;
    size_t kept = 0, next = 0, count = symbols->list.count;
    uint64_t stated_end = 0, any_end = 0;
    for (size_t i = 0; i < count; i++) {
        struct jitscope_symbol symbol = list[i];
        uint64_t start = symbol.span.start;
        if (symbol.extent == JITSCOPE_SYMBOL_SIZED) {
            stated_end = JITSCOPE_MAX(stated_end, jitscope_interval_end(symbol.span));
        } else if (start < (symbol.extent == JITSCOPE_SYMBOL_LABEL ? any_end : stated_end)) {
            continue;
        } else if (kept > 0 && list[kept - 1].span.start == start) {
            symbol.span = list[kept - 1].span;
        } else {
            while (next < count && (next <= i || list[next].span.start == start ||
                                    list[next].extent == JITSCOPE_SYMBOL_LABEL))
                next++;
            if (next < count)
                symbol.span.size = JITSCOPE_MIN(symbol.span.size, list[next].span.start - start);
            symbol.span.size = find_end(frames, measure, symbol.span) - start;
        }
        any_end = JITSCOPE_MAX(any_end, jitscope_interval_end(symbol.span));
        list[kept++] = symbol;
    }
    symbols->list.count = kept;
}
