#include "format/profiler/java_rows.h"

#include <errno.h>

void jitscope_java_rows_free(struct jitscope_java_rows *rows) {
    free(rows->scopes.items);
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

void jitscope_java_rows_add(struct jitscope_java_rows *rows, struct jitscope_java_scope scope) {
    struct jitscope_java_scope *added = JITSCOPE_ARRAY_PUSH(&rows->scopes);
    if (added)
        *added = scope;
    rows->failed |= !added;
    rows->end = scope.end;
}

/* ---- C2's stray scope ----
 *
 * C2 inlines some calls late, such as those that box a number. It then goes on giving that call's scope to
 * every instruction that it makes while optimising, which from JDK 21 can be half the method. Such a scope is
 * known by lying all over the method, although a call's own code is short and in one place. Safepoints are
 * never affected.
 */

enum { INVOKE_VIRTUAL = 0xb6, INVOKE_STATIC = 0xb8, INVOKE_DYNAMIC = 0xba };

/* 0 for a scope that cannot be stray. */
static uint64_t site_of(const struct jitscope_java_scope *scope) {
    return scope->call_size || !scope->method
               ? 0
               : jitscope_table_pair(scope->position.call + 1, scope->bytecode_index);
}

static bool has_inlined_call(const struct jitscope_java_rows *rows, struct jitscope_java_position position) {
    for (size_t i = 0; i < rows->calls.count; i++)
        if (rows->calls.items[i].parent == position.call && rows->calls.items[i].call_line == position.line)
            return true;
    return false;
}

/* An intrinsic in an unrolled loop is frequent too, but is followed by the same few scopes each time. */
static bool is_scattered(const struct jitscope_java_rows *rows, uint64_t site) {
    enum { MANY = 6 };
    uint64_t followers[MANY];
    size_t count = 0;
    for (size_t i = 1; i < rows->scopes.count && count < MANY; i++) {
        const struct jitscope_java_scope *next = &rows->scopes.items[i];
        if (site_of(next - 1) != site)
            continue;
        size_t known = 0;
        followers[count] = jitscope_table_pair(next->position.call, next->bytecode_index);
        while (followers[known] != followers[count])
            known++;
        count += known == count;
    }
    return count == MANY;
}

static bool is_stray(const struct jitscope_java_rows *rows, const struct jitscope_java_scope *scope) {
    uint8_t opcode = rows->read_opcode(rows->context, scope->method, scope->bytecode_index);
    return (opcode == INVOKE_STATIC && has_inlined_call(rows, scope->position)) ||
           (opcode >= INVOKE_VIRTUAL && opcode <= INVOKE_DYNAMIC && is_scattered(rows, site_of(scope)));
}

/* Returns its site, or 0. */
static uint64_t find_stray_site(struct jitscope_java_rows *rows) {
    enum { FEWEST = 3, SMALLEST_SHARE = 8 /* one in this many */ };
    struct jitscope_table counts = {0};
    for (size_t i = 0; i < rows->scopes.count; i++) {
        uint64_t site = site_of(&rows->scopes.items[i]);
        rows->failed |= site && jitscope_table_put(&counts, site, jitscope_table_get(&counts, site) + 1) < 0;
    }
    uint64_t stray = 0, needed = JITSCOPE_MAX(FEWEST, rows->scopes.count / SMALLEST_SHARE);
    for (size_t i = 0; i < rows->scopes.count; i++) {
        const struct jitscope_java_scope *scope = &rows->scopes.items[i];
        uint64_t count = jitscope_table_remove(&counts, site_of(scope));
        if (count >= needed && is_stray(rows, scope)) {
            stray = site_of(scope);
            needed = count + 1;
        }
    }
    jitscope_table_free(&counts);
    return stray;
}

/* ---- Rows ---- */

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
static void add_rows(struct jitscope_java_rows *rows, const struct jitscope_java_scope *last,
                     const struct jitscope_java_scope *scope) {
    uint32_t start = last->end, unsure_end = start ? start : 1;
    if (rows->is_coarse && scope->call_size && scope->call_size < scope->end - start)
        unsure_end = scope->end - scope->call_size;
    if (start < unsure_end)
        add_row(rows, start, within_common_call(rows, scope->position, last->position));
    if (unsure_end < scope->end)
        add_row(rows, unsure_end, scope->position);
}

/* The first scope from `index` on that is not stray, or else the count. */
static size_t skip_strays(const struct jitscope_java_rows *rows, uint64_t stray, size_t index) {
    while (stray && index < rows->scopes.count && site_of(&rows->scopes.items[index]) == stray)
        index++;
    return index;
}

/* Code whose scope is stray goes with the next one, like code that has none. But that may be an instruction
 * that several lines share, such as the load before a poll, if the one after it is as the last was. */
int jitscope_java_rows_finish(struct jitscope_java_rows *rows, uint64_t size, struct jitscope_code *code) {
    uint64_t stray = rows->is_coarse ? 0 : find_stray_site(rows);
    const struct jitscope_java_scope *scopes = rows->scopes.items;
    struct jitscope_java_scope last = {0};
    for (size_t i = skip_strays(rows, stray, 0), next; i < rows->scopes.count; i = next) {
        next = skip_strays(rows, stray, i + 1);
        if (last.end && next < rows->scopes.count && scopes[next].position.call == last.position.call &&
            scopes[next].position.line == last.position.line && !scopes[i].call_size)
            last.end = scopes[i - 1].end;
        add_rows(rows, &last, &scopes[i]);
        last = scopes[i];
    }
    if (last.end && last.end < size)
        add_row(rows, last.end, (struct jitscope_java_position){0});
    code->lines = rows->rows.items;
    code->line_count = rows->rows.count;
    code->inline_calls = rows->calls.items;
    code->inline_call_count = rows->calls.count;
    return rows->failed ? -ENOMEM : 0;
}
