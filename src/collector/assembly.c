#include "collector/assembly.h"

#include <errno.h>

#include "base/probe.h"

/* A walk through one run of code, from low addresses to high. */
struct sweep {
    struct jitscope_assembly *assembly;
    uint64_t origin; /* the address that has offset 0 */
    size_t next;     /* in `inlined` */
    bool failed;
};

/* A part, and how far the walk has come in it. */
struct level {
    const struct jitscope_part *part;
    uint32_t call;
    uint32_t depth;
    uint64_t position;
    uint64_t end;
    size_t rows_passed;
};

void jitscope_assembly_free(struct jitscope_assembly *assembly) {
    free(assembly->ranges.items);
    free(assembly->rows.items);
    free(assembly->calls.items);
    free(assembly->inlined.items);
    jitscope_buffer_free(&assembly->probe);
}

static int compare_inlined(const void *left, const void *right) {
    const struct jitscope_part *a = *(struct jitscope_part *const *)left;
    const struct jitscope_part *b = *(struct jitscope_part *const *)right;
    return a->address != b->address ? JITSCOPE_COMPARE(a->address, b->address)
                                    : JITSCOPE_COMPARE(a->depth, b->depth);
}

static size_t first_inlined_from(const struct jitscope_assembly *assembly, uint64_t address) {
    size_t low = 0, high = assembly->inlined.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (assembly->inlined.items[middle]->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The level's own row for its position; an empty one before its first. */
static struct jitscope_line current_row(struct level *level) {
    const struct jitscope_part *part = level->part;
    while (level->rows_passed < part->line_count &&
           part->address + part->lines[level->rows_passed].offset <= level->position)
        level->rows_passed++;
    return level->rows_passed ? part->lines[level->rows_passed - 1] : (struct jitscope_line){0};
}

static void add_rows_until(struct sweep *sweep, struct level *level, uint64_t end) {
    const struct jitscope_part *part = level->part;
    while (level->position < end) {
        struct jitscope_line *row = JITSCOPE_ARRAY_PUSH(&sweep->assembly->rows);
        if (!row) {
            sweep->failed = true;
            return;
        }
        *row = current_row(level);
        row->offset = (uint32_t)(level->position - sweep->origin);
        row->inline_call = level->call;
        bool has_more = level->rows_passed < part->line_count;
        uint64_t row_end = has_more ? part->address + part->lines[level->rows_passed].offset : end;
        level->position = JITSCOPE_MIN(row_end, end);
    }
}

static void add_level(struct sweep *sweep, struct level *level) {
    struct jitscope_assembly *assembly = sweep->assembly;
    while (!sweep->failed && sweep->next < assembly->inlined.count &&
           assembly->inlined.items[sweep->next]->address < level->end) {
        const struct jitscope_part *part = assembly->inlined.items[sweep->next++];
        /* It overlaps a sibling, or lies outside its parent: the program's account cannot be right. */
        if (part->depth != level->depth + 1 || (level->depth && part->parent != level->part->id))
            continue;
        add_rows_until(sweep, level, part->address);
        struct jitscope_inline_call *call = JITSCOPE_ARRAY_PUSH(&assembly->calls);
        if (!call) {
            sweep->failed = true;
            return;
        }
        *call = (struct jitscope_inline_call){.name = part->name,
                                              .file = part->file,
                                              .parent = level->call,
                                              .call_line = current_row(level).line};
        struct level inner = {.part = part,
                              .call = (uint32_t)assembly->calls.count,
                              .depth = part->depth,
                              .position = part->address,
                              .end = JITSCOPE_MIN(part->address + part->size, level->end)};
        add_level(sweep, &inner);
        level->position = inner.end;
    }
    add_rows_until(sweep, level, level->end);
}

static int sort_out(struct jitscope_assembly *assembly, struct jitscope_part *const *parts, size_t count) {
    assembly->ranges.count = assembly->rows.count = assembly->calls.count = assembly->inlined.count = 0;
    if (JITSCOPE_ARRAY_RESERVE(&assembly->ranges, count) < 0 ||
        JITSCOPE_ARRAY_RESERVE(&assembly->inlined, count) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        const struct jitscope_part *part = parts[i];
        if (part->parent) {
            assembly->inlined.items[assembly->inlined.count++] = part;
            continue;
        }
        bool readable = part->bytes && jitscope_probe_can_read(&assembly->probe, part->bytes, part->size);
        assembly->code.flags |= readable ? 0 : JITSCOPE_CODE_UNREADABLE;
        assembly->ranges.items[assembly->ranges.count++] =
            (struct jitscope_range){part->address, part->size, readable ? part->bytes : NULL};
    }
    JITSCOPE_ARRAY_SORT(&assembly->inlined, compare_inlined);
    return 0;
}

int jitscope_assembly_fill(struct jitscope_assembly *assembly, struct jitscope_part *const *parts,
                           size_t count) {
    struct jitscope_code *code = &assembly->code;
    *code = (struct jitscope_code){.struct_size = sizeof *code,
                                   .name = parts[0]->name,
                                   .module = parts[0]->module,
                                   .file = parts[0]->file};
    struct sweep sweep = {.assembly = assembly, .failed = sort_out(assembly, parts, count) < 0};
    uint64_t offset = 0;
    bool has_lines = false;
    for (size_t i = 0; i < count && !sweep.failed; i++) {
        const struct jitscope_part *part = parts[i];
        has_lines |= part->line_count > 0;
        if (part->parent)
            continue;
        sweep.origin = part->address - offset;
        sweep.next = first_inlined_from(assembly, part->address);
        add_level(&sweep, &(struct level){
                              .part = part, .position = part->address, .end = part->address + part->size});
        offset += part->size;
    }
    code->ranges = assembly->ranges.items;
    code->range_count = assembly->ranges.count;
    code->inline_calls = assembly->calls.items;
    code->inline_call_count = assembly->calls.count;
    code->lines = assembly->rows.items;
    code->line_count = has_lines || assembly->calls.count ? assembly->rows.count : 0;
    return sweep.failed ? -ENOMEM : 0;
}
