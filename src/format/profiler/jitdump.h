/* perf's jitdump file, as in tools/perf/Documentation/jitdump-specification.txt of the Linux source. */
#ifndef JITSCOPE_FORMAT_PROFILER_JITDUMP_H
#define JITSCOPE_FORMAT_PROFILER_JITDUMP_H

#include <jitscope/code.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/reader.h"
#include "format/profiler/spans.h"

enum {
    JITSCOPE_JITDUMP_MAGIC = 0x4a695444,
    JITSCOPE_JITDUMP_VERSION = 1,
    JITSCOPE_JITDUMP_HEADER_SIZE = 40,
    JITSCOPE_JITDUMP_PREFIX_SIZE = 16, /* of a record: its kind, size and time */
    JITSCOPE_JITDUMP_RECORD_LIMIT = 1 << 30,
    JITSCOPE_JITDUMP_FLAG_CPU_CLOCK = 1 << 0, /* times are the processor's counter, not CLOCK_MONOTONIC */
};

enum jitscope_jitdump_kind {
    JITSCOPE_JITDUMP_LOAD,
    JITSCOPE_JITDUMP_MOVE,
    JITSCOPE_JITDUMP_LINES,
    JITSCOPE_JITDUMP_CLOSE,
    JITSCOPE_JITDUMP_UNWIND,
};

struct jitscope_jitdump_header {
    bool swapped;
    uint32_t version;
    uint32_t size; /* the first record's offset */
    uint32_t machine;
    uint32_t pad; /* V8 leaves 0xdeadbeef here */
    uint32_t pid;
    uint64_t time;
    uint64_t flags;
};

/* The rows of a lines record that are still to be read. */
struct jitscope_jitdump_lines {
    uint64_t address;
    uint64_t count; /* never more than the record has room for */
    struct jitscope_reader rows;
    bool damaged; /* file names have NULs inside them, as Node's do */
};

/* Pointers are into the bytes that were read. */
struct jitscope_jitdump_record {
    uint32_t kind; /* a record of an unknown kind has no body, and is to be skipped */
    uint32_t size; /* how far on the next record is */
    uint64_t time;
    union {
        struct {
            uint32_t pid, tid;
            uint64_t address, size, index;
            const char *name;
            const uint8_t *bytes; /* NULL if the writer left the code out */
        } load;
        struct {
            uint32_t pid, tid;
            uint64_t new_address, size, index;
        } move;
        struct jitscope_jitdump_lines lines;
        struct {
            const uint8_t *data; /* .eh_frame, then `header_size` bytes of .eh_frame_hdr */
            uint64_t size, header_size, mapped_size;
        } unwind;
    };
};

struct jitscope_jitdump_row {
    uint64_t address;
    uint32_t line;
    uint32_t discriminator; /* V8 puts the column here */
    const char *file;       /* NULL if it is damaged */
    size_t file_size;       /* known even then */
};

/* Both readers return 0; -EAGAIN if the bytes end too soon; or -EINVAL, with a message, if they are corrupt.
 */
int jitscope_jitdump_read_header(const void *bytes, size_t size, struct jitscope_error *error,
                                 struct jitscope_jitdump_header *header_out);

/* Reads the record at the start of `bytes`. It also returns -ENODATA for room that a writer has set aside and
 * not yet filled: a finished file ends there, and a growing one must be read again from that offset. */
int jitscope_jitdump_read_record(const struct jitscope_jitdump_header *header, const void *bytes, size_t size,
                                 struct jitscope_error *error, struct jitscope_jitdump_record *record_out);

/* Takes the next row. `row` starts zeroed and is kept between calls. Returns false after the last. */
bool jitscope_jitdump_next_row(struct jitscope_jitdump_lines *lines, struct jitscope_jitdump_row *row);

/* The address that the pc-relative fields of an unwind record assume for its .eh_frame. */
static inline uint64_t jitscope_jitdump_eh_frame_address(uint64_t code_address, uint64_t code_size) {
    return code_address + ((code_size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1));
}

/* Who writes a record, and when. */
struct jitscope_jitdump_stamp {
    uint64_t time;
    uint32_t pid, tid;
};

void jitscope_jitdump_write_header(struct jitscope_buffer *buffer, const struct jitscope_jitdump_stamp *stamp,
                                   uint32_t machine);

/* Writes the rows of the range that `walk` has stepped to, if there are any. They belong to the next load. */
void jitscope_jitdump_write_lines(struct jitscope_buffer *buffer, const struct jitscope_jitdump_stamp *stamp,
                                  struct jitscope_span_walk *walk);

/* `data` is as in the record above. It belongs to the next load. */
void jitscope_jitdump_write_unwind(struct jitscope_buffer *buffer, const struct jitscope_jitdump_stamp *stamp,
                                   const void *data, size_t size, size_t header_size);

/* A range with no bytes is written as zeros, because perf needs some. */
void jitscope_jitdump_write_load(struct jitscope_buffer *buffer, const struct jitscope_jitdump_stamp *stamp,
                                 const char *name, const struct jitscope_range *range, uint64_t index);

void jitscope_jitdump_write_move(struct jitscope_buffer *buffer, const struct jitscope_jitdump_stamp *stamp,
                                 uint64_t old_address, const struct jitscope_range *range, uint64_t index);

/* The first 8 bytes of a close record of `size` bytes. One with a body stands for room that is set aside. */
uint64_t jitscope_jitdump_close_word(uint32_t size);

#endif
