#include "profiler/store/details.h"

#include "base/must.h"
#include "format/profiler/code.h"
#include "profiler/store/texts.h"

/* The least that each item takes, to check a count before allocating for it. */
enum { MIN_CALL_SIZE = 7, MIN_ROW_SIZE = 4, MIN_LABEL_SIZE = 2, MIN_DISCRIMINATOR_SIZE = 2 };

/* A row's inline call is stored shifted left, above a bit that says the row spells out a new file. */
enum { ROW_HAS_FILE = 1 };

static bool same_text(const char *first, const char *second) {
    return first == second || (first && second && strcmp(first, second) == 0);
}

static void write_compiler_info(struct jitscope_buffer *body, const struct jitscope_compiler_info *info,
                                size_t call_count) {
    for (size_t i = 0; i < call_count; i++) {
        jitscope_record_put_text(body, info->calls ? info->calls[i].linkage_name : NULL);
        jitscope_buffer_uleb(body, info->calls ? info->calls[i].discriminator : 0);
    }
    jitscope_buffer_uleb(body, info->row_count);
    for (size_t i = 0; i < info->row_count; i++) {
        jitscope_buffer_uleb(body, info->rows[i].offset - (i ? info->rows[i - 1].offset : 0));
        jitscope_buffer_uleb(body, info->rows[i].discriminator);
    }
    size_t column_count = info->calls ? call_count : 0;
    while (column_count > 0 && info->calls[column_count - 1].column == 0)
        column_count--;
    for (size_t i = 0; i < column_count; i++)
        jitscope_buffer_uleb(body, info->calls[i].column);
}

void jitscope_details_write_lines(struct jitscope_buffer *body, const struct jitscope_code *code,
                                  const struct jitscope_compiler_info *info) {
    jitscope_buffer_uleb(body, code->inline_call_count);
    for (size_t i = 0; i < code->inline_call_count; i++) {
        const struct jitscope_inline_call *call = &code->inline_calls[i];
        jitscope_record_put_text(body, call->name);
        jitscope_record_put_text(body, call->file);
        jitscope_buffer_uleb(body, call->line);
        jitscope_buffer_uleb(body, call->parent);
        jitscope_record_put_text(body, call->call_file);
        jitscope_buffer_uleb(body, call->call_line);
        jitscope_buffer_uleb(body, call->call_column);
    }
    jitscope_buffer_uleb(body, code->line_count);
    struct jitscope_line previous = {0};
    for (size_t i = 0; i < code->line_count; previous = code->lines[i++]) {
        const struct jitscope_line *row = &code->lines[i];
        bool new_file = !same_text(row->file, previous.file);
        jitscope_buffer_uleb(body, row->offset - previous.offset);
        jitscope_buffer_sleb(body, (int64_t)row->line - previous.line);
        jitscope_buffer_uleb(body, row->column);
        jitscope_buffer_uleb(body, (uint64_t)row->inline_call << 1 | (new_file ? ROW_HAS_FILE : 0));
        if (new_file)
            jitscope_record_put_text(body, row->file);
    }
    if (info)
        write_compiler_info(body, info, code->inline_call_count);
}

void jitscope_details_write_bytes(struct jitscope_buffer *body, const struct jitscope_code *code,
                                  const struct jitscope_label *labels, size_t label_count) {
    for (size_t i = 0; i < code->range_count; i++)
        jitscope_buffer_bytes(body, code->ranges[i].bytes, code->ranges[i].size);
    jitscope_buffer_uleb(body, label_count);
    for (size_t i = 0; i < label_count; i++) {
        jitscope_buffer_uleb(body, labels[i].address);
        jitscope_record_put_text(body, labels[i].name);
    }
}

static const char *read_text_or_null(struct jitscope_reader *body, struct jitscope_recording *recording) {
    const char *text = jitscope_reader_string(body);
    return *text ? jitscope_recording_text(recording, text) : NULL;
}

static void read_inline_calls(struct jitscope_reader *body, struct jitscope_recording *recording,
                              struct jitscope_code *code) {
    struct jitscope_inline_call *calls = jitscope_recording_read_array(
        recording, body, MIN_CALL_SIZE, sizeof *calls, &code->inline_call_count);
    for (size_t i = 0; i < code->inline_call_count; i++) {
        calls[i].name = jitscope_recording_read_text(recording, body);
        calls[i].file = read_text_or_null(body, recording);
        calls[i].line = jitscope_record_u32(body);
        calls[i].parent = jitscope_record_u32(body);
        calls[i].call_file = read_text_or_null(body, recording);
        calls[i].call_line = jitscope_record_u32(body);
        calls[i].call_column = jitscope_record_u32(body);
        body->failed |= calls[i].parent > i;
    }
    code->inline_calls = calls;
}

static void read_rows(struct jitscope_reader *body, struct jitscope_recording *recording,
                      struct jitscope_code *code) {
    struct jitscope_line *rows =
        jitscope_recording_read_array(recording, body, MIN_ROW_SIZE, sizeof *rows, &code->line_count);
    struct jitscope_line row = {0};
    for (size_t i = 0; i < code->line_count; i++) {
        body->failed |= __builtin_add_overflow(row.offset, jitscope_reader_uleb(body), &row.offset);
        row.line += (uint32_t)jitscope_reader_sleb(body);
        row.column = jitscope_record_u32(body);
        uint64_t call_and_flag = jitscope_reader_uleb(body);
        body->failed |= call_and_flag >> 1 > code->inline_call_count;
        row.inline_call = (uint32_t)(call_and_flag >> 1);
        if (call_and_flag & ROW_HAS_FILE)
            row.file = read_text_or_null(body, recording);
        rows[i] = row;
    }
    code->lines = rows;
}

static void read_compiler_info(struct jitscope_reader *body, struct jitscope_recording *recording,
                               size_t call_count, struct jitscope_compiler_info *info) {
    struct jitscope_call_info *calls = jitscope_recording_allocate(recording, call_count, sizeof *calls);
    for (size_t i = 0; i < call_count; i++) {
        calls[i].linkage_name = read_text_or_null(body, recording);
        calls[i].discriminator = jitscope_record_u32(body);
    }
    struct jitscope_discriminator_row *rows = jitscope_recording_read_array(
        recording, body, MIN_DISCRIMINATOR_SIZE, sizeof *rows, &info->row_count);
    for (size_t i = 0; i < info->row_count; i++) {
        body->failed |=
            __builtin_add_overflow(i ? rows[i - 1].offset : 0, jitscope_reader_uleb(body), &rows[i].offset);
        rows[i].discriminator = jitscope_record_u32(body);
    }
    for (size_t i = 0; i < call_count && jitscope_reader_left(body); i++)
        calls[i].column = jitscope_record_u32(body);
    info->calls = calls;
    info->rows = rows;
}

void jitscope_details_read_lines(struct jitscope_reader *body, struct jitscope_recording *recording,
                                 struct jitscope_details *details) {
    struct jitscope_details read = *details;
    read_inline_calls(body, recording, &read.code);
    read_rows(body, recording, &read.code);
    read.info = (struct jitscope_compiler_info){.linkage_name = details->info.linkage_name};
    if (jitscope_reader_left(body))
        read_compiler_info(body, recording, read.code.inline_call_count, &read.info);
    if (!body->failed)
        *details = read;
}

void jitscope_details_read_bytes(struct jitscope_reader *body, struct jitscope_recording *recording,
                                 struct jitscope_details *details) {
    uint64_t size = jitscope_code_total_size(&details->code);
    const uint8_t *bytes = jitscope_reader_bytes(body, size);
    size_t label_count;
    struct jitscope_label *labels =
        jitscope_recording_read_array(recording, body, MIN_LABEL_SIZE, sizeof *labels, &label_count);
    for (size_t i = 0; i < label_count; i++) {
        labels[i].address = jitscope_reader_uleb(body);
        labels[i].name = jitscope_recording_read_text(recording, body);
    }
    if (body->failed)
        return;
    details->labels = labels;
    details->label_count = label_count;
    bytes = jitscope_must_have(jitscope_arena_copy(&recording->arena, bytes, size));
    struct jitscope_range *ranges = (struct jitscope_range *)details->code.ranges;
    for (size_t i = 0; i < details->code.range_count; bytes += ranges[i++].size)
        ranges[i].bytes = bytes;
}
