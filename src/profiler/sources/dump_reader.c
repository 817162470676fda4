#include "profiler/sources/dump_reader.h"

#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"

enum { PIECE_SIZE = 256 * 1024, PIECES_FOR_ONE_POLL = 16 };

void jitscope_dump_reader_init(struct jitscope_dump_reader *reader, int fd, const char *path,
                               const struct jitscope_dump_listener *listener, void *context) {
    *reader = (struct jitscope_dump_reader){.listener = listener,
                                            .context = context,
                                            .path = jitscope_must_have(strdup(path)),
                                            .tail = {.fd = fd}};
}

static void start_over(struct jitscope_dump_reader *reader) {
    jitscope_dump_lines_free(&reader->lines);
    jitscope_buffer_free(&reader->eh_frame);
    jitscope_table_free(&reader->ids);
    reader->has_header = reader->refused = reader->is_out_of_sync = false;
}

void jitscope_dump_reader_free(struct jitscope_dump_reader *reader) {
    start_over(reader);
    close(reader->tail.fd);
    free(reader->path);
    free(reader->damage);
}

/* One pass over the bytes at the tail. */
struct piece {
    struct jitscope_reader bytes;
    uint64_t file_size;
    uint64_t now;
    bool is_final;
    size_t needed; /* a larger size to read next, for a record that did not fit */
};

static void note_damage(struct jitscope_dump_reader *reader, const struct piece *piece, const char *cause) {
    if (!reader->damage)
        reader->damage =
            jitscope_must_format("The jitdump %s is damaged at offset %" PRIu64 ": %s. %s", reader->path,
                                 reader->tail.offset + piece->bytes.position, cause,
                                 reader->has_header ? "Its good records were kept." : "It was not used.");
}

static void take_load(struct jitscope_dump_reader *reader, const struct jitscope_jitdump_record *record) {
    const struct jitscope_range range = {record->load.address, record->load.size, record->load.bytes};
    struct jitscope_code code = {
        .struct_size = sizeof code, .name = record->load.name, .ranges = &range, .range_count = 1};
    code.eh_frame_size = reader->eh_frame.size;
    jitscope_buffer_clear(&reader->eh_frame);
    if (range.size == 0 || range.size > UINT32_MAX)
        return;
    if (code.eh_frame_size) {
        code.eh_frame = reader->eh_frame.data;
        code.eh_frame_address = jitscope_jitdump_eh_frame_address(range.address, range.size);
    }
    const struct jitscope_compiler_info *info = jitscope_dump_lines_attach(&reader->lines, &code);
    struct jitscope_compiler_info fuller = info ? *info : (struct jitscope_compiler_info){0};
    if (jitscope_vm_dump_describe(&reader->lines.producer, reader->header.machine, record->load.tid, &code,
                                  &fuller))
        info = &fuller;
    uint64_t id = reader->listener->load(reader->context, record->load.pid, record->time, &code, info);
    jitscope_must_succeed(jitscope_table_put(&reader->ids, record->load.index, id));
}

static void take_record(struct jitscope_dump_reader *reader, const struct jitscope_jitdump_record *record) {
    if (record->kind == JITSCOPE_JITDUMP_LOAD) {
        take_load(reader, record);
    } else if (record->kind == JITSCOPE_JITDUMP_MOVE) {
        uint64_t id = jitscope_table_get(&reader->ids, record->move.index);
        if (id)
            reader->listener->move(reader->context, record->move.pid, record->time, id,
                                   record->move.new_address);
    } else if (record->kind == JITSCOPE_JITDUMP_LINES) {
        jitscope_dump_lines_hold(&reader->lines, &record->lines);
    } else if (record->kind == JITSCOPE_JITDUMP_UNWIND) {
        jitscope_buffer_clear(&reader->eh_frame);
        jitscope_buffer_bytes(&reader->eh_frame, record->unwind.data,
                              record->unwind.size - record->unwind.header_size);
    }
}

static bool take_header(struct jitscope_dump_reader *reader, struct piece *piece) {
    struct jitscope_error error = {"expected a header of 40 bytes"};
    int result = jitscope_jitdump_read_header(piece->bytes.data, piece->bytes.size, &error, &reader->header);
    /* A producer that buffers and is killed may leave nothing at all. */
    if (result == -EAGAIN && (!piece->is_final || piece->bytes.size == 0))
        return false;
    jitscope_reader_bytes(&piece->bytes, result < 0 ? 0 : reader->header.size);
    if (result < 0) {
        note_damage(reader, piece, error.message);
        reader->refused = true;
        return false;
    }
    jitscope_dump_lines_init(&reader->lines, &reader->header, reader->path);
    reader->has_header = true;
    return true;
}

struct prefix {
    uint32_t kind;
    uint32_t size;
    uint32_t pid; /* if it is a load */
    bool complete;
};

static struct prefix peek_prefix(const struct jitscope_dump_reader *reader, struct jitscope_reader bytes) {
    struct prefix prefix;
    bytes.swapped = reader->header.swapped;
    prefix.kind = jitscope_reader_u32(&bytes);
    prefix.size = jitscope_reader_u32(&bytes);
    jitscope_reader_u64(&bytes);
    prefix.pid = jitscope_reader_u32(&bytes);
    prefix.complete = !bytes.failed;
    return prefix;
}

/* Moves on from a complete prefix to the next place that has `pid` where a load would, or else to the first
   that is too near the end to tell. */
static void skip_to_pid(struct jitscope_reader *bytes, uint32_t pid) {
    const size_t skipped = JITSCOPE_JITDUMP_PREFIX_SIZE + 1;
    const uint8_t *found = memmem(bytes->data + bytes->position + skipped,
                                  jitscope_reader_left(bytes) - skipped, &pid, sizeof pid);
    size_t pid_position = found ? (size_t)(found - bytes->data) : bytes->size - sizeof pid + 1;
    bytes->position = pid_position - JITSCOPE_JITDUMP_PREFIX_SIZE;
}

/* Skips damaged bytes up to what looks like one of this process's loads. Names must go on being read, or code
   that later reuses an address would keep the old name. */
static bool find_next_load(struct jitscope_dump_reader *reader, struct piece *piece) {
    uint32_t pid = reader->header.pid;
    for (struct prefix prefix; (prefix = peek_prefix(reader, piece->bytes)).complete;) {
        if (prefix.kind == JITSCOPE_JITDUMP_LOAD && prefix.pid == pid &&
            prefix.size > JITSCOPE_JITDUMP_PREFIX_SIZE)
            return true;
        skip_to_pid(&piece->bytes, reader->header.swapped ? bswap_32(pid) : pid);
    }
    return false;
}

static void lose_sync(struct jitscope_dump_reader *reader, struct piece *piece, const char *cause) {
    note_damage(reader, piece, cause);
    reader->is_out_of_sync = true;
    jitscope_buffer_clear(&reader->eh_frame);
    piece->bytes.position++;
}

/* Decides about a record that the piece does not hold whole. Returns whether to go on within the piece. */
static bool handle_partial(struct jitscope_dump_reader *reader, struct piece *piece) {
    uint64_t left_in_file =
        piece->file_size - JITSCOPE_MIN(piece->file_size, reader->tail.offset + piece->bytes.position);
    size_t size = JITSCOPE_MAX(peek_prefix(reader, piece->bytes).size, JITSCOPE_JITDUMP_PREFIX_SIZE);
    if (size <= left_in_file)
        piece->needed = size;
    else if (piece->is_final)
        lose_sync(reader, piece,
                  "the file ends inside a record, as when the program is killed while writing");
    return size > left_in_file && piece->is_final;
}

static bool take_next(struct jitscope_dump_reader *reader, struct piece *piece) {
    if (jitscope_reader_left(&piece->bytes) == 0 ||
        (reader->is_out_of_sync && !find_next_load(reader, piece)))
        return false;
    struct jitscope_error error;
    struct jitscope_jitdump_record record;
    int result = jitscope_jitdump_read_record(&reader->header, piece->bytes.data + piece->bytes.position,
                                              jitscope_reader_left(&piece->bytes), &error, &record);
    if (result == -EAGAIN)
        return handle_partial(reader, piece);
    /* Room that a writer has set aside is the end, unless records turn out to follow it. */
    if (result == -ENODATA) {
        reader->is_out_of_sync = piece->is_final;
        return piece->is_final && jitscope_reader_bytes(&piece->bytes, 1);
    }
    if (result < 0) {
        lose_sync(reader, piece, error.message);
        return true;
    }
    /* Its process may be one whose fork the recorder has yet to see. */
    if (record.time > piece->now && record.time - piece->now < JITSCOPE_SECOND)
        return false;
    if (reader->is_out_of_sync)
        note_damage(reader, piece, "expected a record before this one, but found zeros");
    reader->is_out_of_sync = false;
    take_record(reader, &record);
    piece->bytes.position += record.size;
    return true;
}

static void read_pieces(struct jitscope_dump_reader *reader, struct piece piece, size_t most,
                        struct jitscope_buffer *scratch) {
    struct stat status;
    if (fstat(reader->tail.fd, &status) < 0)
        return;
    piece.file_size = (uint64_t)status.st_size;
    for (size_t size = PIECE_SIZE; most > 0; most--) {
        if (!jitscope_tail_read(&reader->tail, size, scratch, &piece.bytes)) {
            start_over(reader);
            continue;
        }
        piece.needed = 0;
        if (reader->refused || (!reader->has_header && !take_header(reader, &piece)))
            return;
        while (take_next(reader, &piece))
            continue;
        jitscope_tail_consume(&reader->tail, &piece.bytes);
        bool stuck = piece.bytes.position == 0 && piece.needed <= size;
        if (stuck || piece.bytes.size < size || reader->tail.offset >= piece.file_size)
            return;
        size = JITSCOPE_MAX(piece.needed, PIECE_SIZE);
    }
}

void jitscope_dump_reader_poll(struct jitscope_dump_reader *reader, uint64_t now,
                               struct jitscope_buffer *scratch) {
    read_pieces(reader, (struct piece){.now = now}, PIECES_FOR_ONE_POLL, scratch);
}

void jitscope_dump_reader_catch_up(struct jitscope_dump_reader *reader, bool is_final,
                                   struct jitscope_buffer *scratch) {
    read_pieces(reader, (struct piece){.now = UINT64_MAX, .is_final = is_final}, SIZE_MAX, scratch);
}
