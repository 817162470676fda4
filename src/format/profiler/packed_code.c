#include "format/profiler/packed_code.h"

#include <errno.h>

#include "format/profiler/code_check.h"

/* The byte before a text. */
enum text_tag { TEXT_NONE, TEXT_REPEATED, TEXT_FOLLOWS };

/* The fewest bytes that each item takes, and the most that a number and a row take. */
enum { SMALLEST_RANGE = 3, SMALLEST_ROW = 2, SMALLEST_CALL = 7, LARGEST_NUMBER = 10, LARGEST_ROW = 20 };

static inline uint8_t *put_number(uint8_t *next, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *next++ = (uint8_t)(value | 0x80);
    *next++ = (uint8_t)value;
    return next;
}

/* This runs for every report, so numbers go in by the handful, with one check for room. */
static inline void pack_numbers(struct jitscope_buffer *buffer, const uint64_t *numbers, size_t count) {
    uint8_t *next = jitscope_buffer_extend(buffer, count * LARGEST_NUMBER);
    if (!next)
        return;
#pragma GCC unroll 6
    for (size_t i = 0; i < count; i++)
        next = put_number(next, numbers[i]);
    buffer->size = (size_t)(next - buffer->data);
}

#define PACK_NUMBERS(buffer, ...)                                                                            \
    pack_numbers(buffer, (const uint64_t[]){__VA_ARGS__},                                                    \
                 JITSCOPE_COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static inline void pack_text(struct jitscope_buffer *buffer, const char *text, const char **previous) {
    if (!text || text == *previous) {
        jitscope_buffer_u8(buffer, text ? TEXT_REPEATED : TEXT_NONE);
    } else if (!buffer->failed && buffer->size <= JITSCOPE_PACKED_CODE_LIMIT) {
        jitscope_buffer_u8(buffer, TEXT_FOLLOWS);
        jitscope_buffer_string(buffer, text);
        *previous = text;
    }
}

static void pack_rows(struct jitscope_buffer *buffer, const struct jitscope_code *code) {
    uint8_t *next = jitscope_buffer_extend(buffer, code->line_count * LARGEST_ROW);
    if (!next)
        return;
    uint32_t offset = 0;
    const struct jitscope_line *rows = code->lines;
    for (size_t i = 0, count = code->line_count; i < count; i++) {
        const struct jitscope_line *row = &rows[i];
        bool has_details = row->column || row->inline_call || row->file;
        next = put_number(next, (uint64_t)(row->offset - offset) << 1 | has_details);
        next = put_number(next, row->line);
        if (has_details)
            next = put_number(put_number(next, row->column),
                              (uint64_t)row->inline_call << 1 | (row->file != NULL));
        offset = row->offset;
    }
    buffer->size = (size_t)(next - buffer->data);
}

int jitscope_code_pack(struct jitscope_buffer *buffer, const struct jitscope_code *code) {
    const char *previous = NULL;
    PACK_NUMBERS(buffer, code->flags, code->line, code->range_count, code->line_count,
                 code->inline_call_count, code->eh_frame_size);
    pack_text(buffer, code->name, &previous);
    pack_text(buffer, code->module, &previous);
    pack_text(buffer, code->tier, &previous);
    pack_text(buffer, code->file, &previous);
    for (size_t i = 0; i < code->range_count; i++)
        PACK_NUMBERS(buffer, code->ranges[i].address - code->ranges[0].address, code->ranges[i].size);

    pack_rows(buffer, code);
    for (size_t i = 0; i < code->line_count; i++)
        if (code->lines[i].file)
            pack_text(buffer, code->lines[i].file, &previous);
    for (size_t i = 0; i < code->inline_call_count; i++) {
        const struct jitscope_inline_call *call = &code->inline_calls[i];
        PACK_NUMBERS(buffer, call->line, call->parent, call->call_line, call->call_column);
        pack_text(buffer, call->name, &previous);
        pack_text(buffer, call->file, &previous);
        pack_text(buffer, call->call_file, &previous);
    }
    if (code->eh_frame_size) {
        PACK_NUMBERS(buffer, code->eh_frame_address - code->ranges[0].address);
        jitscope_buffer_bytes(buffer, code->eh_frame, code->eh_frame_size);
    }
    if (buffer->failed)
        return -ENOMEM;
    return buffer->size > JITSCOPE_PACKED_CODE_LIMIT ? -E2BIG : 0;
}

void jitscope_code_pack_bytes(struct jitscope_buffer *buffer, const struct jitscope_code *code,
                              enum jitscope_packed_bytes which) {
    for (size_t i = 0; i < code->range_count; i++) {
        const struct jitscope_range *range = &code->ranges[i];
        bool has_bytes =
            range->bytes && (which == JITSCOPE_PACK_ALL_BYTES || (uintptr_t)range->bytes != range->address);
        jitscope_buffer_u8(buffer, has_bytes);
        if (has_bytes)
            jitscope_buffer_bytes(buffer, range->bytes, range->size);
    }
}

static uint32_t unpack_u32(struct jitscope_reader *reader) {
    uint64_t value = jitscope_reader_uleb(reader);
    reader->failed |= value > UINT32_MAX;
    return (uint32_t)value;
}

static size_t unpack_count(struct jitscope_reader *reader, size_t limit, size_t smallest_item) {
    uint64_t count = jitscope_reader_uleb(reader);
    reader->failed |= count > limit;
    return jitscope_reader_expect(reader, count, smallest_item) ? count : 0;
}

static const char *unpack_text(struct jitscope_reader *reader, const char **previous) {
    uint8_t tag = jitscope_reader_u8(reader);
    reader->failed |= tag > TEXT_FOLLOWS;
    if (tag == TEXT_FOLLOWS)
        *previous = jitscope_reader_string(reader);
    return tag == TEXT_NONE ? NULL : *previous;
}

static void unpack_rows(struct jitscope_reader *reader, struct jitscope_line *rows, size_t count,
                        const char **previous) {
    static const char file_follows[] = "";
    uint32_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t step = unpack_u32(reader);
        offset += step >> 1;
        rows[i] = (struct jitscope_line){.offset = offset, .line = unpack_u32(reader)};
        if (step & 1) {
            rows[i].column = unpack_u32(reader);
            uint32_t call = unpack_u32(reader);
            rows[i].inline_call = call >> 1;
            rows[i].file = call & 1 ? file_follows : NULL;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (rows[i].file)
            rows[i].file = unpack_text(reader, previous);
}

static void unpack_items(struct jitscope_reader *reader, uint64_t entry, const char *previous,
                         struct jitscope_unpacked_code *unpacked) {
    for (size_t i = 0; i < unpacked->code.range_count; i++) {
        struct jitscope_range *range = &unpacked->ranges.items[i];
        range->address = entry + jitscope_reader_uleb(reader);
        range->size = jitscope_reader_uleb(reader);
    }
    unpack_rows(reader, unpacked->lines.items, unpacked->code.line_count, &previous);
    for (size_t i = 0; i < unpacked->code.inline_call_count; i++) {
        struct jitscope_inline_call *call = &unpacked->inline_calls.items[i];
        call->line = unpack_u32(reader);
        call->parent = unpack_u32(reader);
        call->call_line = unpack_u32(reader);
        call->call_column = unpack_u32(reader);
        call->name = unpack_text(reader, &previous);
        call->file = unpack_text(reader, &previous);
        call->call_file = unpack_text(reader, &previous);
    }
}

int jitscope_code_unpack(struct jitscope_reader *reader, uint64_t entry, struct jitscope_error *error,
                         struct jitscope_unpacked_code *unpacked) {
    struct jitscope_code *code = &unpacked->code;
    *code = (struct jitscope_code){.struct_size = sizeof *code};
    code->flags = unpack_u32(reader);
    code->line = unpack_u32(reader);
    code->range_count = unpack_count(reader, JITSCOPE_CODE_RANGE_LIMIT, SMALLEST_RANGE);
    code->line_count = unpack_count(reader, JITSCOPE_CODE_ROW_LIMIT, SMALLEST_ROW);
    code->inline_call_count = unpack_count(reader, JITSCOPE_CODE_ROW_LIMIT, SMALLEST_CALL);
    code->eh_frame_size = unpack_count(reader, JITSCOPE_CODE_SIZE_LIMIT, 1);
    if (JITSCOPE_ARRAY_RESERVE(&unpacked->ranges, code->range_count) < 0 ||
        JITSCOPE_ARRAY_RESERVE(&unpacked->lines, code->line_count) < 0 ||
        JITSCOPE_ARRAY_RESERVE(&unpacked->inline_calls, code->inline_call_count) < 0)
        return -ENOMEM;
    code->ranges = unpacked->ranges.items;
    code->lines = code->line_count ? unpacked->lines.items : NULL;
    code->inline_calls = code->inline_call_count ? unpacked->inline_calls.items : NULL;

    const char *previous = NULL;
    code->name = unpack_text(reader, &previous);
    code->module = unpack_text(reader, &previous);
    code->tier = unpack_text(reader, &previous);
    code->file = unpack_text(reader, &previous);
    unpack_items(reader, entry, previous, unpacked);
    if (code->eh_frame_size) {
        code->eh_frame_address = entry + jitscope_reader_uleb(reader);
        code->eh_frame = jitscope_reader_bytes(reader, code->eh_frame_size);
    }
    for (size_t i = 0; i < code->range_count; i++) {
        struct jitscope_range *range = &unpacked->ranges.items[i];
        range->bytes = jitscope_reader_u8(reader) ? jitscope_reader_bytes(reader, range->size) : NULL;
    }
    if (reader->failed)
        return jitscope_error_set(error, -EINVAL, "a function's description is cut short or malformed");
    return jitscope_code_check(code, error);
}

void jitscope_unpacked_code_free(struct jitscope_unpacked_code *unpacked) {
    free(unpacked->ranges.items);
    free(unpacked->lines.items);
    free(unpacked->inline_calls.items);
    *unpacked = (struct jitscope_unpacked_code){0};
}
