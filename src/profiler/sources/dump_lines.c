#include "profiler/sources/dump_lines.h"

#include "base/must.h"

enum { LINE_BIAS = 0x40, MAX_WAITING = 1 << 20 };

struct jitscope_waiting_rows {
    struct jitscope_jitdump_lines lines;
    bool taken;
    uint8_t bytes[];
};

void jitscope_dump_lines_init(struct jitscope_dump_lines *lines, const struct jitscope_jitdump_header *header,
                              const char *path) {
    *lines = (struct jitscope_dump_lines){.producer = jitscope_vm_dump_recognise(header, path)};
    if (lines->producer.biases_rows)
        lines->bias = JITSCOPE_BIAS_PRESENT;
}

static void drop_earlier(struct jitscope_dump_lines *lines) {
    for (size_t i = 0; i < lines->earlier.capacity; i++)
        free((void *)(uintptr_t)lines->earlier.entries[i].value);
    jitscope_table_free(&lines->earlier);
}

void jitscope_dump_lines_free(struct jitscope_dump_lines *lines) {
    drop_earlier(lines);
    jitscope_vm_dump_free(&lines->producer);
    free(lines->latest);
    free(lines->raw_rows.items);
    free(lines->rows.items);
    free(lines->origins.items);
    free(lines->discriminators.items);
    *lines = (struct jitscope_dump_lines){0};
}

/* A JIT linker may write the rows of all an object's functions before any of their loads. */
static void set_latest_aside(struct jitscope_dump_lines *lines) {
    struct jitscope_waiting_rows *latest = lines->latest;
    lines->latest = NULL;
    if (!latest || latest->taken) {
        free(latest);
        return;
    }
    if (lines->earlier.count >= MAX_WAITING)
        drop_earlier(lines);
    free(jitscope_table_get_pointer(&lines->earlier, latest->lines.address));
    jitscope_must_succeed(jitscope_table_put(&lines->earlier, latest->lines.address, (uintptr_t)latest));
}

void jitscope_dump_lines_hold(struct jitscope_dump_lines *lines,
                              const struct jitscope_jitdump_lines *record) {
    set_latest_aside(lines);
    struct jitscope_waiting_rows *waiting = jitscope_must_have(malloc(sizeof *waiting + record->rows.size));
    *waiting = (struct jitscope_waiting_rows){.lines = *record};
    waiting->lines.rows.data = memcpy(waiting->bytes, record->rows.data, record->rows.size);
    lines->latest = waiting;
}

/* Rows for this very address or else, as perf has it, those just before the load. */
static struct jitscope_waiting_rows *take_rows_for(struct jitscope_dump_lines *lines, uint64_t address) {
    struct jitscope_waiting_rows *earlier =
        (void *)(uintptr_t)jitscope_table_remove(&lines->earlier, address);
    if (lines->latest && !lines->latest->taken && lines->latest->lines.address == address) {
        free(earlier);
    } else if (earlier) {
        set_latest_aside(lines);
        lines->latest = earlier;
    } else if (!lines->latest || lines->latest->taken || lines->latest->lines.address != 0) {
        return NULL;
    }
    lines->latest->taken = true;
    return lines->latest;
}

/* The rows themselves have the last word, since a producer may mend its ways and a copied dump loses its
 * folder. */
static void weigh_bias(struct jitscope_dump_lines *lines, const struct jitscope_range *range) {
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (size_t i = 0; i < lines->raw_rows.count; i++) {
        int64_t offset = (int64_t)(lines->raw_rows.items[i].address - range->address);
        lowest = JITSCOPE_MIN(lowest, offset);
        highest = JITSCOPE_MAX(highest, offset);
    }
    int64_t size = (int64_t)range->size;
    if (lowest >= 0 && lowest < JITSCOPE_MIN(LINE_BIAS - 1, size))
        lines->bias = JITSCOPE_BIAS_ABSENT;
    else if (lines->bias == JITSCOPE_BIAS_UNKNOWN && lowest >= LINE_BIAS && highest > size &&
             highest <= size + LINE_BIAS)
        lines->bias = JITSCOPE_BIAS_PRESENT;
}

/* Rows at one offset keep their order, which is kept meanwhile in `inline_call`. */
static int compare_rows(const void *left, const void *right) {
    const struct jitscope_line *a = left, *b = right;
    return a->offset != b->offset ? JITSCOPE_COMPARE(a->offset, b->offset)
                                  : JITSCOPE_COMPARE(a->inline_call, b->inline_call);
}

static void convert_rows(struct jitscope_dump_lines *lines, const struct jitscope_range *range) {
    uint64_t origin = range->address + (lines->bias == JITSCOPE_BIAS_PRESENT ? LINE_BIAS : 0);
    bool sorted = true;
    lines->rows.count = 0;
    for (size_t i = 0; i < lines->raw_rows.count; i++) {
        const struct jitscope_jitdump_row *raw = &lines->raw_rows.items[i];
        int64_t offset = (int64_t)(raw->address - origin);
        if (offset >= (int64_t)range->size)
            continue;
        /* The first row can come before the code. */
        struct jitscope_line row = {(uint32_t)JITSCOPE_MAX(offset, 0), raw->line, 0, (uint32_t)i, raw->file};
        sorted &= lines->rows.count == 0 || lines->rows.items[lines->rows.count - 1].offset <= row.offset;
        JITSCOPE_MUST_APPEND(&lines->rows, row);
    }
    if (!sorted)
        JITSCOPE_ARRAY_SORT(&lines->rows, compare_rows);
    lines->origins.count = 0;
    for (size_t i = 0; i < lines->rows.count; i++) {
        JITSCOPE_MUST_APPEND(&lines->origins, lines->rows.items[i].inline_call);
        lines->rows.items[i].inline_call = 0;
    }
}

static const struct jitscope_compiler_info *collect_discriminators(struct jitscope_dump_lines *lines) {
    uint32_t current = 0;
    lines->discriminators.count = 0;
    for (size_t i = 0; i < lines->rows.count; i++) {
        struct jitscope_discriminator_row row = {
            lines->rows.items[i].offset, lines->raw_rows.items[lines->origins.items[i]].discriminator};
        if (row.discriminator != current)
            JITSCOPE_MUST_APPEND(&lines->discriminators, row);
        current = row.discriminator;
    }
    lines->info = (struct jitscope_compiler_info){.rows = lines->discriminators.items,
                                                  .row_count = lines->discriminators.count};
    return lines->info.row_count ? &lines->info : NULL;
}

const struct jitscope_compiler_info *jitscope_dump_lines_attach(struct jitscope_dump_lines *lines,
                                                                struct jitscope_code *code) {
    struct jitscope_waiting_rows *waiting = take_rows_for(lines, code->ranges->address);
    if (!waiting) {
        jitscope_vm_dump_mend(&lines->producer, code->name, NULL);
        return NULL;
    }
    lines->raw_rows.count = 0;
    for (struct jitscope_jitdump_row row = {0}; jitscope_jitdump_next_row(&waiting->lines, &row);)
        JITSCOPE_MUST_APPEND(&lines->raw_rows, row);
    weigh_bias(lines, code->ranges);
    convert_rows(lines, code->ranges);
    struct jitscope_vm_rows rows = {lines->rows.items, lines->rows.count, lines->raw_rows.items,
                                    lines->raw_rows.count, lines->origins.items};
    bool is_mended = jitscope_vm_dump_mend(&lines->producer, code->name, &rows);
    if (!is_mended && rows.count)
        code->file = rows.items[0].file;
    code->lines = rows.items;
    code->line_count = rows.count;
    return is_mended ? NULL : collect_discriminators(lines);
}
