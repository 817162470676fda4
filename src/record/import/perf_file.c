#include "record/import/perf_file.h"

#include <errno.h>
#include <zstd.h>

#include "base/must.h"

#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

enum { STREAM_HEADER_SIZE = 16, FEATURE_WORDS = 4, WORD_BITS = 64, SECTION_SIZE = 16, MAX_EVENTS = 4096 };

/* Stack copies that are mostly unused compress a few hundred times. */
enum { MAX_EXPANSION = 4096 };

/* The records that perf adds to the kernel's. */
enum {
    FIRST_OWN_RECORD = 64,
    RECORD_EVENT = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_HARDWARE_TRACE = 71,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_WITH_SIZE = 83,
};

static int damaged(struct jitscope_error *error, size_t offset, const char *expected) {
    return jitscope_error_set(error, -EINVAL, "damaged at offset %zu: expected %s; record it again", offset,
                              expected);
}

/* Reads an offset and a size, and gives the bytes that they point to. */
static struct jitscope_reader read_section(const struct jitscope_perf_file *file,
                                           struct jitscope_reader *reader) {
    struct jitscope_reader whole = file->bytes;
    whole.failed = !jitscope_reader_bytes(&whole, jitscope_reader_u64(reader));
    uint64_t size = jitscope_reader_u64(reader);
    whole.failed |= reader->failed;
    return jitscope_reader_slice(&whole, size);
}

static bool add_event(struct jitscope_perf_file *file, struct jitscope_reader attributes,
                      struct jitscope_reader ids) {
    struct perf_event_attr event = {0};
    if (attributes.size < PERF_ATTR_SIZE_VER0 || ids.failed || file->events.count == MAX_EVENTS)
        return false;
    jitscope_reader_copy(&attributes, &event, JITSCOPE_MIN(attributes.size, sizeof event));
    JITSCOPE_MUST_APPEND(&file->events, event);
    while (jitscope_reader_left(&ids) >= sizeof(uint64_t))
        jitscope_must_succeed(
            jitscope_table_put(&file->event_by_id, jitscope_reader_u64(&ids), file->events.count));
    return true;
}

static int read_events(struct jitscope_perf_file *file, struct jitscope_reader *header,
                       struct jitscope_error *error) {
    size_t offset = header->position, id_bytes = 0;
    uint64_t entry_size = jitscope_reader_u64(header);
    struct jitscope_reader entries = read_section(file, header);
    do {
        struct jitscope_reader attributes = jitscope_reader_slice(&entries, entry_size - SECTION_SIZE);
        struct jitscope_reader ids = read_section(file, &entries);
        id_bytes += ids.size;
        if (id_bytes > file->bytes.size || !add_event(file, attributes, ids))
            return damaged(error, offset, "a table of 1 to 4096 events");
    } while (jitscope_reader_left(&entries) > 0);
    return 0;
}

static void read_features(struct jitscope_perf_file *file, struct jitscope_reader *header) {
    struct jitscope_reader sections = file->bytes;
    sections.position = file->data_end;
    for (unsigned word = 0; word < FEATURE_WORDS; word++)
        for (uint64_t bits = jitscope_reader_u64(header); bits; bits &= bits - 1)
            jitscope_perf_features_read(&file->features, word * WORD_BITS + (unsigned)__builtin_ctzll(bits),
                                        read_section(file, &sections));
}

int jitscope_perf_file_open(const void *bytes, size_t size, struct jitscope_error *error,
                            struct jitscope_perf_file *file_out) {
    struct jitscope_perf_file *file = file_out;
    *file = (struct jitscope_perf_file){
        .bytes = jitscope_reader_over(bytes, size), .data_start = STREAM_HEADER_SIZE, .data_end = size};
    struct jitscope_reader header = file->bytes;
    uint64_t magic = jitscope_reader_u64(&header);
    if (magic == __builtin_bswap64(MAGIC))
        return jitscope_error_set(error, -ENOTSUP,
                                  "it is from a big-endian machine, and only x86-64 is supported");
    if (magic != MAGIC)
        return jitscope_error_set(error, -EINVAL,
                                  "expected \"PERFILE2\" at offset 0; give a file that `perf record` wrote");
    if (jitscope_reader_u64(&header) == STREAM_HEADER_SIZE)
        return 0;
    int result = read_events(file, &header, error);
    if (result < 0)
        return result;
    size_t offset = header.position;
    uint64_t data_start = jitscope_reader_u64(&header), data_size = jitscope_reader_u64(&header);
    if (!jitscope_reader_bytes(&header, SECTION_SIZE) || data_start > size)
        return damaged(error, offset, "the place of the records");
    file->data_start = data_start;
    /* perf fills in the size, and adds the features, when it ends. */
    file->is_unfinished = data_size == 0 || data_size > size - data_start;
    if (!file->is_unfinished) {
        file->data_end = data_start + data_size;
        read_features(file, &header);
    }
    return 0;
}

void jitscope_perf_file_close(struct jitscope_perf_file *file) {
    free(file->events.items);
    jitscope_table_free(&file->event_by_id);
    jitscope_perf_features_free(&file->features);
}

struct walk {
    struct jitscope_perf_file *file;
    jitscope_perf_visitor *visit;
    void *context;
    struct jitscope_error *error;
    size_t offset; /* of the record, or of the compressed one that it is in */
    ZSTD_DCtx *decompressor;
    struct jitscope_buffer expanded; /* one stream runs through all compressed records */
    uint64_t expanded_size;
    uint64_t aligned[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

struct record {
    struct perf_event_header header;
    struct jitscope_reader whole;
    struct jitscope_reader body;
};

/* Returns 1; 0 if the rest is no whole record; or a negative errno. */
static int next_record(const struct walk *walk, struct jitscope_reader *records, struct record *record_out) {
    struct jitscope_reader ahead = *records;
    jitscope_reader_copy(&ahead, &record_out->header, sizeof record_out->header);
    size_t size = record_out->header.size;
    if (ahead.failed || size > jitscope_reader_left(records))
        return 0;
    if (size < sizeof record_out->header)
        return damaged(walk->error, walk->offset, "a record of at least 8 bytes");
    record_out->whole = jitscope_reader_slice(records, size);
    record_out->body = jitscope_reader_slice(&ahead, size - sizeof record_out->header);
    return 1;
}

static int take_kernel_record(struct walk *walk, const struct record *record) {
    const struct jitscope_perf_file *file = walk->file;
    if (file->events.count == 0)
        return damaged(walk->error, walk->offset, "an event's description before its records");
    const struct perf_event_header *header = memcpy(walk->aligned, record->whole.data, record->whole.size);
    /* Records that perf makes up have no id, and are laid out as its first event's. */
    uint64_t number =
        jitscope_table_get(&file->event_by_id, jitscope_perf_record_id(file->events.items, header));
    size_t event = number ? number - 1 : 0;
    if (!(file->events.items[event].sample_type & PERF_SAMPLE_TID))
        return 0;
    struct jitscope_perf_record parsed;
    int result = jitscope_perf_record_parse(&file->events.items[event], header, &parsed);
    if (result < 0)
        return damaged(walk->error, walk->offset, "a record with all the fields of its event");
    return result ? walk->visit(walk->context, event, &parsed) : 0;
}

static int take_piped_event(const struct walk *walk, struct jitscope_reader body) {
    struct jitscope_reader ahead = body;
    jitscope_reader_u32(&ahead); /* its type */
    struct jitscope_reader attributes = jitscope_reader_slice(&body, jitscope_reader_u32(&ahead));
    return add_event(walk->file, attributes, body)
               ? 0
               : damaged(walk->error, walk->offset, "one of at most 4096 events");
}

static int take_record(struct walk *walk, struct record *record) {
    struct jitscope_perf_file *file = walk->file;
    if (record->header.type < FIRST_OWN_RECORD)
        return take_kernel_record(walk, record);
    if (file->was_walked)
        return 0;
    if (record->header.type == RECORD_EVENT)
        return take_piped_event(walk, record->body);
    if (record->header.type == RECORD_BUILD_ID)
        jitscope_perf_features_read_build_ids(&file->features, record->whole);
    if (record->header.type == RECORD_FEATURE) {
        uint64_t number = jitscope_reader_u64(&record->body);
        jitscope_perf_features_read(&file->features, number, record->body);
    }
    return 0;
}

static int take_expanded(struct walk *walk) {
    struct jitscope_reader records = jitscope_reader_over(walk->expanded.data, walk->expanded.size);
    struct record record;
    int result;
    while ((result = next_record(walk, &records, &record)) > 0 && (result = take_record(walk, &record)) >= 0)
        continue;
    jitscope_buffer_consume(&walk->expanded, records.position);
    return result;
}

static int take_compressed(struct walk *walk, struct record *record) {
    struct jitscope_reader body = record->body;
    if (record->header.type == RECORD_COMPRESSED_WITH_SIZE)
        body = jitscope_reader_slice(&record->body, jitscope_reader_u64(&record->body));
    if (!walk->decompressor)
        walk->decompressor = jitscope_must_have(ZSTD_createDCtx());
    ZSTD_inBuffer input = {body.data, body.size, 0};
    for (;;) {
        size_t room = ZSTD_DStreamOutSize();
        ZSTD_outBuffer output = {jitscope_must_have(jitscope_buffer_extend(&walk->expanded, room)), room, 0};
        if (body.failed || ZSTD_isError(ZSTD_decompressStream(walk->decompressor, &output, &input)))
            return damaged(walk->error, walk->offset, "records compressed with zstd");
        walk->expanded.size -= room - output.pos;
        walk->expanded_size += output.pos;
        if (walk->expanded_size / MAX_EXPANSION > walk->file->bytes.size)
            return damaged(walk->error, walk->offset,
                           "records that expand to at most 4096 times the file's size");
        int result = take_expanded(walk);
        if (result < 0 || (input.pos == input.size && output.pos < room))
            return result;
    }
}

static int take_outer_record(struct walk *walk, struct record *record, struct jitscope_reader *records) {
    switch (record->header.type) {
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED_WITH_SIZE:
        return take_compressed(walk, record);
    case RECORD_TRACING_DATA: /* these two are followed by bytes that their size leaves out */
        jitscope_reader_bytes(records, jitscope_reader_u32(&record->body));
        return 0;
    case RECORD_HARDWARE_TRACE:
        jitscope_reader_bytes(records, jitscope_reader_u64(&record->body));
        return 0;
    default:
        return take_record(walk, record);
    }
}

int jitscope_perf_file_walk(struct jitscope_perf_file *file, jitscope_perf_visitor *visit, void *context,
                            struct jitscope_error *error) {
    struct walk *walk = jitscope_must_allocate(1, sizeof *walk);
    walk->file = file;
    walk->visit = visit;
    walk->context = context;
    walk->error = error;
    struct jitscope_reader records = jitscope_reader_over(file->bytes.data, file->data_end);
    walk->offset = records.position = file->data_start;
    struct record record;
    int result;
    while ((result = next_record(walk, &records, &record)) > 0 &&
           (result = take_outer_record(walk, &record, &records)) >= 0)
        walk->offset = records.position;
    file->is_unfinished |= records.position < records.size;
    file->was_walked = true;
    ZSTD_freeDCtx(walk->decompressor);
    jitscope_buffer_free(&walk->expanded);
    free(walk);
    return result;
}
