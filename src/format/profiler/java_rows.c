#include "format/profiler/java_rows.h"

#include <errno.h>

void jitscope_java_rows_free(struct jitscope_java_rows *rows) {
    free(rows->rows.items);
    free(rows->calls.items);
    jitscope_table_free(&rows->call_numbers);
}

uint32_t jitscope_java_rows_call(struct jitscope_java_rows *rows, struct jitscope_java_position caller,
                                 struct jitscope_inline_call callee) {
    const uint64_t identity[] = {caller.call, caller.line, (uintptr_t)callee.name};
    uint64_t key = jitscope_hash_bytes(identity, sizeof identity);
    uint32_t number = (uint32_t)jitscope_table_get(&rows->call_numbers, key);
    if (number)
        return number;
    struct jitscope_inline_call *call = JITSCOPE_ARRAY_PUSH(&rows->calls);
    if (call) {
        *call = callee;
        call->parent = caller.call;
        call->call_line = caller.line;
    }
    rows->failed |= !call || jitscope_table_put(&rows->call_numbers, key, rows->calls.count) < 0;
    return call ? (uint32_t)rows->calls.count : 0;
}

static void add_row(struct jitscope_java_rows *rows, uint32_t offset,
                    struct jitscope_java_position position) {
    const struct jitscope_line *last = rows->rows.count ? &rows->rows.items[rows->rows.count - 1] : NULL;
    if (last && last->line == position.line && last->inline_call == position.call)
        return;
    struct jitscope_line *row = JITSCOPE_ARRAY_PUSH(&rows->rows);
    if (row)
        *row = (struct jitscope_line){.offset = offset, .line = position.line, .inline_call = position.call};
    rows->failed |= !row;
}

/* Where `position` lies in the innermost function that `other` lies in too. A call comes after its parent. */
static struct jitscope_java_position within_common_call(const struct jitscope_java_rows *rows,
                                                        struct jitscope_java_position position,
                                                        struct jitscope_java_position other) {
    while (position.call != other.call) {
        struct jitscope_java_position *deeper = position.call > other.call ? &position : &other;
        const struct jitscope_inline_call *call = &rows->calls.items[deeper->call - 1];
        *deeper = (struct jitscope_java_position){call->parent, call->call_line};
    }
    return position;
}

/* The code before a loop's poll is that loop's. But the next call may be far off, or never made, so the code
 * before it goes to an inlined method only if the last safepoint did too.
 *
 * The first byte is always the method's own, since readers of a jitdump take its file from there. */
void jitscope_java_rows_add(struct jitscope_java_rows *rows, uint32_t end, uint32_t call_size,
                            struct jitscope_java_position position) {
    uint32_t start = rows->end, unsure_end = call_size && call_size < end - start ? end - call_size : start;
    if (start == 0 && unsure_end == 0)
        unsure_end = 1;
    if (start < unsure_end)
        add_row(rows, start, within_common_call(rows, position, rows->last));
    if (unsure_end < end)
        add_row(rows, unsure_end, position);
    rows->last = position;
    rows->end = end;
}

int jitscope_java_rows_finish(struct jitscope_java_rows *rows, uint64_t size, struct jitscope_code *code) {
    if (rows->end && rows->end < size)
        add_row(rows, rows->end, (struct jitscope_java_position){0});
    code->lines = rows->rows.items;
    code->line_count = rows->rows.count;
    code->inline_calls = rows->calls.items;
    code->inline_call_count = rows->calls.count;
    return rows->failed ? -ENOMEM : 0;
}
