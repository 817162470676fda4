#include "format/profiler/perf/file.h"

#include <errno.h>

#include "format/profiler/magic.h"
#include "format/profiler/perf/stream.h"

enum { STREAM_HEADER_SIZE = 16, FEATURE_WORDS = 4, WORD_BITS = 64, SECTION_SIZE = 16, MAX_EVENTS = 4096 };

/* Reads an offset and a size, and gives the bytes that they point to. */
static struct jitscope_reader read_section(const struct jitscope_perf_file *file,
                                           struct jitscope_reader *reader) {
    struct jitscope_reader whole = file->bytes;
    whole.failed = !jitscope_reader_bytes(&whole, jitscope_reader_u64(reader));
    uint64_t size = jitscope_reader_u64(reader);
    whole.failed |= reader->failed;
    return jitscope_reader_slice(&whole, size);
}

int jitscope_perf_file_add_event(struct jitscope_perf_file *file, struct jitscope_reader attributes,
                                 struct jitscope_reader ids) {
    if (attributes.size < PERF_ATTR_SIZE_VER0 || ids.failed || file->events.count == MAX_EVENTS)
        return -EINVAL;
    struct perf_event_attr *event = JITSCOPE_ARRAY_PUSH(&file->events);
    if (!event)
        return -ENOMEM;
    *event = (struct perf_event_attr){0};
    jitscope_reader_copy(&attributes, event, JITSCOPE_MIN(attributes.size, sizeof *event));
    int result = 0;
    while (result == 0 && jitscope_reader_left(&ids) >= sizeof(uint64_t))
        result = jitscope_table_put(&file->event_by_id, jitscope_reader_u64(&ids), file->events.count);
    return result;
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
        int result =
            id_bytes > file->bytes.size ? -EINVAL : jitscope_perf_file_add_event(file, attributes, ids);
        if (result < 0)
            return result == -ENOMEM ? jitscope_perf_out_of_memory(error)
                                     : jitscope_perf_damaged(error, offset, "a table of 1 to 4096 events");
    } while (jitscope_reader_left(&entries) > 0);
    return 0;
}

static void read_features(struct jitscope_perf_file *file, size_t data_end, struct jitscope_reader *header) {
    struct jitscope_reader sections = file->bytes;
    sections.position = data_end;
    for (unsigned word = 0; word < FEATURE_WORDS; word++)
        for (uint64_t bits = jitscope_reader_u64(header); bits; bits &= bits - 1)
            jitscope_perf_features_read(&file->features, word * WORD_BITS + (unsigned)__builtin_ctzll(bits),
                                        read_section(file, &sections));
}

int jitscope_perf_file_add_part(struct jitscope_perf_file *file, const char *name, const void *bytes,
                                size_t size) {
    struct jitscope_perf_part *part = JITSCOPE_ARRAY_PUSH(&file->parts);
    if (part)
        *part = (struct jitscope_perf_part){name, jitscope_reader_over(bytes, size)};
    return part ? 0 : -ENOMEM;
}

int jitscope_perf_file_open(const void *bytes, size_t size, struct jitscope_error *error,
                            struct jitscope_perf_file *file_out) {
    struct jitscope_perf_file *file = file_out;
    *file = (struct jitscope_perf_file){.bytes = jitscope_reader_over(bytes, size)};
    if (jitscope_perf_file_add_part(file, NULL, bytes, size) < 0)
        return jitscope_perf_out_of_memory(error);
    struct jitscope_reader *records = &file->parts.items[0].records;
    struct jitscope_reader header = file->bytes;
    uint64_t magic = jitscope_reader_u64(&header);
    if (magic == __builtin_bswap64(JITSCOPE_PERF_DATA_MAGIC))
        return jitscope_error_set(error, -ENOTSUP, "it is from a big-endian machine, which is not supported");
    if (magic != JITSCOPE_PERF_DATA_MAGIC && magic != JITSCOPE_PERF_DATA_OLD_MAGIC)
        return jitscope_error_set(error, -EINVAL,
                                  "expected \"PERFILE2\" at offset 0; give a file that `perf record` wrote");
    uint64_t header_size = jitscope_reader_u64(&header);
    records->position = header.position;
    if (header_size == STREAM_HEADER_SIZE)
        return 0;
    int result = read_events(file, &header, error);
    if (result < 0)
        return result;
    size_t offset = header.position;
    uint64_t data_start = jitscope_reader_u64(&header), data_size = jitscope_reader_u64(&header);
    if (!jitscope_reader_bytes(&header, SECTION_SIZE) || data_start > size)
        return jitscope_perf_damaged(error, offset, "the place of the records");
    records->position = data_start;
    /* perf fills in the size, and adds the features, when it ends. */
    file->is_unfinished = data_size == 0 || data_size > size - data_start;
    if (!file->is_unfinished) {
        records->size = data_start + data_size;
        if (header_size > header.position) /* the oldest headers end here */
            read_features(file, records->size, &header);
    }
    return file->features.lacked_memory ? jitscope_perf_out_of_memory(error) : 0;
}

void jitscope_perf_file_close(struct jitscope_perf_file *file) {
    free(file->parts.items);
    free(file->events.items);
    jitscope_table_free(&file->updated_names);
    jitscope_table_free(&file->event_by_id);
    jitscope_perf_features_free(&file->features);
}
