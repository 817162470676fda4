#include "format/profiler/jitdump.h"

enum { WRITER_MARK = 0x6a697473 }; /* in the header's spare field, where other writers leave theirs */

struct prefix {
    uint32_t kind, size;
    uint64_t time;
};

/* Returns where the record starts, for `end_record`. */
static size_t begin_record(struct jitscope_buffer *buffer, enum jitscope_jitdump_kind kind, uint64_t time) {
    size_t start = buffer->size;
    jitscope_buffer_bytes(buffer, &(struct prefix){.kind = kind, .time = time}, sizeof(struct prefix));
    return start;
}

static void end_record(struct jitscope_buffer *buffer, size_t start) {
    uint32_t size = (uint32_t)(buffer->size - start);
    jitscope_buffer_patch(buffer, start + offsetof(struct prefix, size), &size, sizeof size);
}

void jitscope_jitdump_write_header(struct jitscope_buffer *buffer, const struct jitscope_jitdump_stamp *stamp,
                                   uint32_t machine) {
    jitscope_buffer_u32(buffer, JITSCOPE_JITDUMP_MAGIC);
    jitscope_buffer_u32(buffer, JITSCOPE_JITDUMP_VERSION);
    jitscope_buffer_u32(buffer, JITSCOPE_JITDUMP_HEADER_SIZE);
    jitscope_buffer_u32(buffer, machine);
    jitscope_buffer_u32(buffer, WRITER_MARK);
    jitscope_buffer_u32(buffer, stamp->pid);
    jitscope_buffer_u64(buffer, stamp->time);
    jitscope_buffer_u64(buffer, 0);
}

/* perf does not expand its own shorthand for "the same file", so every row spells the file out. */
static inline void write_row(struct jitscope_buffer *buffer, uint64_t address, uint32_t line,
                             const char *file, size_t file_size) {
    const uint32_t line_and_discriminator[] = {line, 0};
    uint8_t *row = jitscope_buffer_extend(buffer, sizeof address + sizeof line_and_discriminator + file_size);
    if (!row)
        return;
    row = mempcpy(row, &address, sizeof address);
    row = mempcpy(row, line_and_discriminator, sizeof line_and_discriminator);
    memcpy(row, file, file_size);
}

void jitscope_jitdump_write_lines(struct jitscope_buffer *buffer, const struct jitscope_jitdump_stamp *stamp,
                                  struct jitscope_span_walk *walk) {
    if (!walk->code->line_count)
        return;
    size_t start = begin_record(buffer, JITSCOPE_JITDUMP_LINES, stamp->time);
    jitscope_buffer_u64(buffer, walk->range->address);
    size_t count_offset = buffer->size;
    jitscope_buffer_u64(buffer, 0);

    uint64_t count = 1;
    const struct jitscope_line *last = NULL;
    const char *file = "";
    size_t file_size = 0;
    for (struct jitscope_span span; !buffer->failed && jitscope_spans_next(walk, &span);
         last = span.row, count++) {
        if (!last || span.row->file != last->file || span.row->inline_call != last->inline_call) {
            file = jitscope_spans_file(walk->code, &span);
            file_size = strlen(file) + 1;
        }
        if (buffer->size - start > JITSCOPE_JITDUMP_RECORD_LIMIT)
            buffer->failed = true;
        write_row(buffer, span.address, span.row->line, file, file_size);
    }
    /* To perf the last row only ends the one before it. */
    write_row(buffer, walk->range->address + walk->range->size, last ? last->line : 0, file, file_size);
    jitscope_buffer_patch(buffer, count_offset, &count, sizeof count);
    end_record(buffer, start);
}

void jitscope_jitdump_write_unwind(struct jitscope_buffer *buffer, const struct jitscope_jitdump_stamp *stamp,
                                   const void *data, size_t size, size_t header_size) {
    size_t start = begin_record(buffer, JITSCOPE_JITDUMP_UNWIND, stamp->time);
    jitscope_buffer_u64(buffer, size);
    jitscope_buffer_u64(buffer, header_size);
    jitscope_buffer_u64(buffer, size); /* perf reads only what it believes is mapped */
    jitscope_buffer_bytes(buffer, data, size);
    end_record(buffer, start);
}

void jitscope_jitdump_write_load(struct jitscope_buffer *buffer, const struct jitscope_jitdump_stamp *stamp,
                                 const char *name, const struct jitscope_range *range, uint64_t index) {
    size_t start = begin_record(buffer, JITSCOPE_JITDUMP_LOAD, stamp->time);
    jitscope_buffer_u32(buffer, stamp->pid);
    jitscope_buffer_u32(buffer, stamp->tid);
    uint64_t fields[] = {range->address, range->address, range->size, index};
    jitscope_buffer_bytes(buffer, fields, sizeof fields);
    jitscope_buffer_string(buffer, name);
    /* No padding may follow: perf takes the record's last bytes as the code. */
    if (range->bytes)
        jitscope_buffer_bytes(buffer, range->bytes, range->size);
    else
        jitscope_buffer_zeros(buffer, range->size);
    end_record(buffer, start);
}

void jitscope_jitdump_write_move(struct jitscope_buffer *buffer, const struct jitscope_jitdump_stamp *stamp,
                                 uint64_t old_address, const struct jitscope_range *range, uint64_t index) {
    size_t start = begin_record(buffer, JITSCOPE_JITDUMP_MOVE, stamp->time);
    jitscope_buffer_u32(buffer, stamp->pid);
    jitscope_buffer_u32(buffer, stamp->tid);
    uint64_t fields[] = {range->address, old_address, range->address, range->size, index};
    jitscope_buffer_bytes(buffer, fields, sizeof fields);
    end_record(buffer, start);
}

uint64_t jitscope_jitdump_close_word(uint32_t size) {
    struct prefix prefix = {.kind = JITSCOPE_JITDUMP_CLOSE, .size = size};
    uint64_t word;
    memcpy(&word, &prefix, sizeof word);
    return word;
}
