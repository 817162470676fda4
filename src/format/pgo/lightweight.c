#include "format/pgo/lightweight.h"

#include <errno.h>
#include <stdlib.h>

#include "base/reader.h"
#include "format/pgo/site_values.h"

enum { FORMAT_VERSION = 1 };

struct header {
    uint64_t magic;
    uint32_t version;
    uint32_t function_count;
    uint64_t flags_or_digest; /* a map's flags; a dump's digest */
};

/* Followed by the name. */
struct map_entry {
    uint64_t name_hash;
    uint64_t hash;
    uint32_t name_size;
    uint32_t counter_count;
    uint32_t bitmap_size;
    uint32_t site_counts[JITSCOPE_RT_KINDS];
};

static bool starts_with(const void *bytes, size_t size, uint64_t magic) {
    return size >= sizeof magic && memcmp(bytes, &magic, sizeof magic) == 0;
}

bool jitscope_lightweight_is_map(const void *bytes, size_t size) {
    return starts_with(bytes, size, JITSCOPE_LIGHTWEIGHT_MAP_MAGIC);
}

bool jitscope_lightweight_is_dump(const void *bytes, size_t size) {
    return starts_with(bytes, size, JITSCOPE_LIGHTWEIGHT_DUMP_MAGIC);
}

/* ---- Writing ---- */

static void write_entry(struct jitscope_byte_stream *stream, const struct jitscope_rt_record *record) {
    struct map_entry entry = {.name_hash = record->name_hash,
                              .hash = record->hash,
                              .name_size = record->name_size,
                              .counter_count = record->counter_count,
                              .bitmap_size = record->bitmap_size};
    memcpy(entry.site_counts, record->site_counts, sizeof entry.site_counts);
    jitscope_byte_stream_write(stream, &entry, sizeof entry);
    jitscope_byte_stream_write(stream, record->name, record->name_size);
}

static int add_to_digest(void *context, const void *bytes, size_t size) {
    uint64_t *digest = context;
    for (size_t i = 0; i < size; i++)
        *digest = (*digest ^ ((const uint8_t *)bytes)[i]) * FNV_PRIME;
    return 0;
}

uint64_t jitscope_lightweight_digest_start(uint64_t flags) {
    uint64_t digest = FNV_OFFSET_BASIS;
    add_to_digest(&digest, &flags, sizeof flags);
    return digest;
}

uint64_t jitscope_lightweight_digest_add(uint64_t digest, const struct jitscope_rt_record *record) {
    write_entry(&(struct jitscope_byte_stream){.write = add_to_digest, .context = &digest}, record);
    return digest;
}

int jitscope_lightweight_write_map(const struct jitscope_rt_record *records, size_t count, uint64_t flags,
                                   struct jitscope_byte_stream *stream) {
    struct header header = {JITSCOPE_LIGHTWEIGHT_MAP_MAGIC, FORMAT_VERSION, count, flags};
    jitscope_byte_stream_write(stream, &header, sizeof header);
    for (size_t i = 0; i < count; i++)
        write_entry(stream, &records[i]);
    return stream->result;
}

int jitscope_lightweight_write_dump(const struct jitscope_rt_record *records, size_t count, uint64_t flags,
                                    uint64_t digest, struct jitscope_byte_stream *stream) {
    struct header header = {JITSCOPE_LIGHTWEIGHT_DUMP_MAGIC, FORMAT_VERSION, count, digest};
    jitscope_byte_stream_write(stream, &header, sizeof header);
    for (size_t i = 0; i < count; i++) {
        jitscope_byte_stream_write(stream, records[i].counters,
                                   records[i].counter_count * jitscope_profraw_counter_size(flags));
        jitscope_byte_stream_write(stream, records[i].bitmap, records[i].bitmap_size);
    }
    return stream->result;
}

/* ---- Reading ---- */

static int read_header(struct jitscope_reader *reader, uint64_t magic, const char *what,
                       struct jitscope_error *error, struct header *header) {
    jitscope_reader_copy(reader, header, sizeof *header);
    if (header->magic != magic)
        return jitscope_error_set(error, -EBADMSG,
                                  "offset 0 of the %s: expected the header of a lightweight %s", what, what);
    if (header->version != FORMAT_VERSION)
        return jitscope_error_set(error, -EBADMSG,
                                  "the %s is of version %u, and only %d is known; try a newer jitscope", what,
                                  header->version, FORMAT_VERSION);
    return 0;
}

static int wrong_map(struct jitscope_error *error, const char *reason) {
    return jitscope_error_set(
        error, -ESRCH,
        "the map %s; use one that the same process wrote after its last function was registered", reason);
}

static int read_entries(struct jitscope_reader *map, uint64_t flags, const struct header *dump,
                        struct jitscope_error *error, struct jitscope_rt_record *records) {
    uint64_t digest = jitscope_lightweight_digest_start(flags), total_sites = 0;
    for (size_t i = 0; i < dump->function_count; i++) {
        size_t offset = map->position;
        struct map_entry entry;
        jitscope_reader_copy(map, &entry, sizeof entry);
        records[i] =
            (struct jitscope_rt_record){.name = (const char *)jitscope_reader_bytes(map, entry.name_size),
                                        .name_size = entry.name_size,
                                        .name_hash = entry.name_hash,
                                        .hash = entry.hash,
                                        .counter_count = entry.counter_count,
                                        .bitmap_size = entry.bitmap_size};
        for (unsigned kind = 0; kind < JITSCOPE_RT_KINDS; kind++)
            total_sites += records[i].site_counts[kind] = entry.site_counts[kind];
        if (!jitscope_record_is_valid(&records[i], flags))
            return jitscope_error_set(error, -EBADMSG,
                                      "offset %zu of the map: expected a function's name and layout", offset);
        if (total_sites > JITSCOPE_RECORDS_MAX_SITES)
            return jitscope_error_set(error, -EBADMSG,
                                      "offset %zu of the map: over the limit of %d value sites", offset,
                                      JITSCOPE_RECORDS_MAX_SITES);
        digest = jitscope_lightweight_digest_add(digest, &records[i]);
    }
    return digest == dump->flags_or_digest
               ? 0
               : wrong_map(error, "describes other functions than the dump holds");
}

static int read_counters(struct jitscope_reader *dump, uint64_t flags, struct jitscope_error *error,
                         struct jitscope_rt_record *records, size_t count) {
    for (size_t i = 0; i < count; i++) {
        records[i].counters =
            jitscope_reader_bytes(dump, records[i].counter_count * jitscope_profraw_counter_size(flags));
        records[i].bitmap = jitscope_reader_bytes(dump, records[i].bitmap_size);
    }
    if (dump->failed || jitscope_reader_left(dump))
        return jitscope_error_set(error, -EBADMSG, "offset %zu of the dump: expected %s", dump->position,
                                  dump->failed ? "more counters" : "the end of the file");
    return 0;
}

int jitscope_lightweight_join(const void *map, size_t map_size, const void *dump, size_t dump_size,
                              struct jitscope_error *error, struct jitscope_buffer *raw) {
    struct jitscope_reader map_reader = jitscope_reader_over(map, map_size),
                           dump_reader = jitscope_reader_over(dump, dump_size);
    struct header map_header, dump_header;
    int result = read_header(&map_reader, JITSCOPE_LIGHTWEIGHT_MAP_MAGIC, "map", error, &map_header);
    if (result < 0 || (result = read_header(&dump_reader, JITSCOPE_LIGHTWEIGHT_DUMP_MAGIC, "dump", error,
                                            &dump_header)) < 0)
        return result;
    uint64_t flags = map_header.flags_or_digest;
    if (!jitscope_records_flags_are_known(flags) ||
        !jitscope_reader_expect(&map_reader, map_header.function_count, sizeof(struct map_entry)))
        return jitscope_error_set(error, -EBADMSG,
                                  "offset 0 of the map: the header is damaged, or the file is cut short");
    size_t count = dump_header.function_count;
    if (count > map_header.function_count)
        return wrong_map(error, "has fewer functions than the dump");
    struct jitscope_rt_record *records = calloc(count + 1, sizeof *records);
    result = records ? read_entries(&map_reader, flags, &dump_header, error, records) : -ENOMEM;
    if (result == 0)
        result = read_counters(&dump_reader, flags, error, records, count);
    struct jitscope_byte_stream stream = jitscope_byte_stream_into(raw);
    if (result == 0)
        result = jitscope_records_write(
            records, count, jitscope_profraw_version_of_llvm(JITSCOPE_RECORDS_DEFAULT_RELEASE) | flags, NULL,
            0, &stream);
    free(records);
    return result == -ENOMEM ? jitscope_error_set(error, result, "out of memory") : result;
}
