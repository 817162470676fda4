#include <errno.h>

#include "base/array.h"
#include "base/text.h"
#include "format/profiler/jitdump.h"

enum {
    HEADER_LIMIT = 4096,
    NEWEST_VERSION = 2, /* perf takes only 1, but the specification calls itself 2 */
    ROW_NUMBERS_SIZE = 16,
    SMALLEST_ROW = ROW_NUMBERS_SIZE + 1,
    MOST_PADDING = 8,
    /* Node writes a name after freeing it, so the allocator has overwritten this much of its start. */
    DAMAGED_PREFIX = 16,
};

int jitscope_jitdump_read_header(const void *bytes, size_t size, struct jitscope_error *error,
                                 struct jitscope_jitdump_header *header_out) {
    struct jitscope_reader reader = jitscope_reader_over(bytes, size);
    uint32_t magic = jitscope_reader_u32(&reader);
    reader.swapped = magic == __builtin_bswap32(JITSCOPE_JITDUMP_MAGIC);
    if (!reader.failed && !reader.swapped && magic != JITSCOPE_JITDUMP_MAGIC)
        return jitscope_error_set(error, -EINVAL, "expected a jitdump's magic number, but found %#x", magic);
    struct jitscope_jitdump_header header = {.swapped = reader.swapped};
    header.version = jitscope_reader_u32(&reader);
    header.size = jitscope_reader_u32(&reader);
    header.machine = jitscope_reader_u32(&reader);
    header.pad = jitscope_reader_u32(&reader);
    header.pid = jitscope_reader_u32(&reader);
    header.time = jitscope_reader_u64(&reader);
    header.flags = jitscope_reader_u64(&reader);
    if (reader.failed)
        return -EAGAIN;
    if (header.version > NEWEST_VERSION)
        return jitscope_error_set(error, -EINVAL, "expected jitdump version 1 or 2, not %u", header.version);
    if (header.size < JITSCOPE_JITDUMP_HEADER_SIZE || header.size > HEADER_LIMIT)
        return jitscope_error_set(error, -EINVAL, "expected a header of %d to %d bytes, not %u",
                                  JITSCOPE_JITDUMP_HEADER_SIZE, HEADER_LIMIT, header.size);
    if (header.size > size)
        return -EAGAIN;
    *header_out = header;
    return 0;
}

static void read_load(struct jitscope_reader *body, struct jitscope_jitdump_record *record) {
    record->load.pid = jitscope_reader_u32(body);
    record->load.tid = jitscope_reader_u32(body);
    jitscope_reader_u64(body); /* perf ignores this first copy of the address too */
    record->load.address = jitscope_reader_u64(body);
    record->load.size = jitscope_reader_u64(body);
    record->load.index = jitscope_reader_u64(body);
    record->load.name = jitscope_reader_string(body);
    if (jitscope_reader_left(body) >= JITSCOPE_MIN(record->load.size, MOST_PADDING))
        record->load.bytes = jitscope_reader_bytes(body, record->load.size);
    body->failed |= record->load.size > UINT64_MAX - record->load.address;
}

static void read_move(struct jitscope_reader *body, struct jitscope_jitdump_record *record) {
    record->move.pid = jitscope_reader_u32(body);
    record->move.tid = jitscope_reader_u32(body);
    jitscope_reader_u64(body); /* vma */
    jitscope_reader_u64(body); /* old_code_addr: the index says which code moved */
    record->move.new_address = jitscope_reader_u64(body);
    record->move.size = jitscope_reader_u64(body);
    record->move.index = jitscope_reader_u64(body);
    body->failed |= record->move.size > UINT64_MAX - record->move.new_address;
}

/* Whether a row's address is near enough to the code's to be one. Text and stray pointers are not. */
static bool is_row_address(const struct jitscope_jitdump_lines *lines, uint64_t address) {
    enum { REACH = 1 << 24 };
    return address - lines->address + REACH < 2 * (uint64_t)REACH;
}

/* Whether reading each name up to its NUL uses up the record. */
static bool rows_are_whole(const struct jitscope_jitdump_lines *lines) {
    struct jitscope_reader rows = lines->rows;
    for (uint64_t i = 0; i < lines->count; i++) {
        jitscope_reader_bytes(&rows, ROW_NUMBERS_SIZE);
        jitscope_reader_string(&rows);
    }
    if (rows.failed || jitscope_reader_left(&rows) > MOST_PADDING)
        return false;
    while (jitscope_reader_left(&rows))
        if (jitscope_reader_u8(&rows))
            return false;
    return true;
}

static void read_lines(struct jitscope_reader *body, struct jitscope_jitdump_lines *lines) {
    lines->address = jitscope_reader_u64(body);
    lines->count = jitscope_reader_u64(body);
    if (!jitscope_reader_expect(body, lines->count, SMALLEST_ROW))
        return;
    lines->rows = jitscope_reader_slice(body, jitscope_reader_left(body));
    lines->damaged = !rows_are_whole(lines);
}

static void read_unwind(struct jitscope_reader *body, struct jitscope_jitdump_record *record) {
    record->unwind.size = jitscope_reader_u64(body);
    record->unwind.header_size = jitscope_reader_u64(body);
    record->unwind.mapped_size = jitscope_reader_u64(body);
    record->unwind.data = jitscope_reader_bytes(body, record->unwind.size);
    body->failed |= record->unwind.header_size > record->unwind.size;
}

int jitscope_jitdump_read_record(const struct jitscope_jitdump_header *header, const void *bytes, size_t size,
                                 struct jitscope_error *error, struct jitscope_jitdump_record *record_out) {
    struct jitscope_reader reader = jitscope_reader_over(bytes, size);
    reader.swapped = header->swapped;
    struct jitscope_jitdump_record record;
    memset(&record, 0, sizeof record);
    record.kind = jitscope_reader_u32(&reader);
    record.size = jitscope_reader_u32(&reader);
    record.time = jitscope_reader_u64(&reader);
    if (reader.failed)
        return -EAGAIN;
    if ((record.kind == 0 && record.size == 0) ||
        (record.kind == JITSCOPE_JITDUMP_CLOSE && record.size > JITSCOPE_JITDUMP_PREFIX_SIZE))
        return -ENODATA;
    if (record.size < JITSCOPE_JITDUMP_PREFIX_SIZE || record.size > JITSCOPE_JITDUMP_RECORD_LIMIT)
        return jitscope_error_set(error, -EINVAL, "expected a record of 16 bytes to 1 GiB, not %u bytes",
                                  record.size);
    struct jitscope_reader body = jitscope_reader_slice(&reader, record.size - JITSCOPE_JITDUMP_PREFIX_SIZE);
    if (body.failed)
        return -EAGAIN;

    if (record.kind == JITSCOPE_JITDUMP_LOAD)
        read_load(&body, &record);
    else if (record.kind == JITSCOPE_JITDUMP_MOVE)
        read_move(&body, &record);
    else if (record.kind == JITSCOPE_JITDUMP_LINES)
        read_lines(&body, &record.lines);
    else if (record.kind == JITSCOPE_JITDUMP_UNWIND)
        read_unwind(&body, &record);
    if (body.failed)
        return jitscope_error_set(error, -EINVAL, "the fields of a record of kind %u do not fit its %u bytes",
                                  record.kind, record.size);
    *record_out = record;
    return 0;
}

/* A damaged name kept its length, so it ends at the first NUL that a row follows. One record can mix names of
 * several lengths, when V8 has inlined across scripts. */
static const char *read_damaged_name(struct jitscope_jitdump_lines *lines, uint64_t row_address) {
    const char *name = jitscope_reader_string(&lines->rows);
    size_t length = strlen(name);
    if (!lines->count)
        return length > DAMAGED_PREFIX || jitscope_reader_left(&lines->rows) < MOST_PADDING ? name : NULL;
    for (; !lines->rows.failed; name = NULL) {
        struct jitscope_reader ahead = lines->rows;
        uint64_t next_address = jitscope_reader_u64(&ahead);
        uint32_t next_line = jitscope_reader_u32(&ahead);
        if (is_row_address(lines, next_address) && next_address >= row_address && next_line < INT32_MAX)
            break;
        jitscope_reader_string(&lines->rows);
    }
    return name;
}

bool jitscope_jitdump_next_row(struct jitscope_jitdump_lines *lines, struct jitscope_jitdump_row *row) {
    if (!lines->count)
        return false;
    lines->count--;
    row->address = jitscope_reader_u64(&lines->rows);
    row->line = jitscope_reader_u32(&lines->rows);
    row->discriminator = jitscope_reader_u32(&lines->rows);
    size_t start = lines->rows.position;
    const char *file =
        lines->damaged ? read_damaged_name(lines, row->address) : jitscope_reader_string(&lines->rows);
    bool same_as_before = file && strcmp(file, "\xff") == 0;
    if (!same_as_before) {
        row->file = file && jitscope_text_is_printable(file) && *file ? file : NULL;
        row->file_size = lines->rows.position - start;
    }
    return !lines->rows.failed;
}
