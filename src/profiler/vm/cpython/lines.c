#include "profiler/vm/cpython/lines.h"

#include "base/must.h"

enum { CODE_UNIT = 2, NO_LINE = 0 };

/* Gives a line to the next so many code units. */
static void add_run(struct jitscope_cpython_lines *lines, uint32_t length, int64_t given) {
    uint32_t line = given > 0 && given <= INT32_MAX ? (uint32_t)given : NO_LINE;
    if (length > 0 && (lines->rows.count == 0 || lines->rows.items[lines->rows.count - 1].line != line))
        JITSCOPE_MUST_APPEND(&lines->rows, (struct jitscope_line){.offset = lines->unit_count, .line = line});
    lines->unit_count += length;
}

/* 3.9: pairs of steps in bytes and in lines. The last line runs to the end. A long step is split in parts
   that may be odd. */
static void decode_lnotab(struct jitscope_cpython_lines *lines, struct jitscope_reader *table, int64_t line) {
    for (uint32_t end = 0; jitscope_reader_left(table) >= 2;) {
        end += jitscope_reader_u8(table);
        add_run(lines, end / CODE_UNIT - lines->unit_count, line);
        line += (int8_t)jitscope_reader_u8(table);
    }
    add_run(lines, 1, line);
}

/* 3.10: pairs of a length in bytes, and the step to its line. */
static void decode_line_table(struct jitscope_cpython_lines *lines, struct jitscope_reader *table,
                              int64_t line) {
    while (jitscope_reader_left(table) >= 2) {
        uint32_t length = jitscope_reader_u8(table) / CODE_UNIT;
        int8_t step = (int8_t)jitscope_reader_u8(table);
        line += step == INT8_MIN ? 0 : step;
        add_run(lines, length, step == INT8_MIN ? NO_LINE : line);
    }
    add_run(lines, 1, NO_LINE);
}

/* Six bits to a byte, the lowest first, with the sign in the lowest of all. */
static int64_t read_signed_varint(struct jitscope_reader *table) {
    enum { BITS = 6, GOES_ON = 1 << BITS };
    uint64_t value = 0;
    uint8_t byte = GOES_ON;
    for (unsigned shift = 0; (byte & GOES_ON) && shift <= 32; shift += BITS) {
        byte = jitscope_reader_u8(table);
        value |= (uint64_t)(byte % GOES_ON) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11, as in CPython's InternalDocs/code_objects.md. Only an entry's first byte has its top bit set,
   which lets us pass over the columns. */
static void decode_locations(struct jitscope_cpython_lines *lines, struct jitscope_reader *table,
                             int64_t line) {
    enum { STARTS_ENTRY = 0x80, FIRST_ONE_LINE_FORM = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15 };
    while (jitscope_reader_left(table) > 0) {
        uint8_t first = jitscope_reader_u8(table);
        if (!(first & STARTS_ENTRY))
            continue;
        int form = first >> 3 & 0xf;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += read_signed_varint(table);
        else if (form >= FIRST_ONE_LINE_FORM && form != NO_LOCATION)
            line += form - FIRST_ONE_LINE_FORM;
        add_run(lines, (first & 7U) + 1, form == NO_LOCATION || table->failed ? NO_LINE : line);
    }
    add_run(lines, 1, NO_LINE);
}

struct jitscope_cpython_lines jitscope_cpython_lines_decode(unsigned minor, struct jitscope_reader table,
                                                            uint32_t first_line) {
    struct jitscope_cpython_lines lines = {0};
    if (minor >= 11)
        decode_locations(&lines, &table, first_line);
    else if (minor == 10)
        decode_line_table(&lines, &table, first_line);
    else
        decode_lnotab(&lines, &table, first_line);
    return lines;
}
