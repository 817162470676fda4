#include "format/profiler/perf/record.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/array.h"
#include "format/profiler/perf/fields.h"
#include "format/profiler/perf/sample.h"

/* Newer than some systems' headers. */
enum { RECORD_CALLCHAIN_DEFERRED = 22, MAX_BUILD_ID_SIZE = 20 };

/* perf's mark on the count of samples that its own filter dropped. */
enum { MISC_LOST_TO_FILTER = 1 << 15 };

static void read_thread(struct jitscope_reader *body, struct jitscope_perf_record *record) {
    record->pid = (pid_t)jitscope_reader_u32(body);
    record->tid = (pid_t)jitscope_reader_u32(body);
}

/* Every record but a sample ends with these, which are taken off `body`. */
static bool read_trailer(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                         struct jitscope_perf_record *record) {
    const uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                            PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    if (!attributes->sample_id_all)
        return true;
    size_t size = (size_t)__builtin_popcountll(attributes->sample_type & fields) * sizeof(uint64_t);
    struct jitscope_reader trailer = *body;
    *body = jitscope_reader_slice(&trailer, trailer.size - size);
    jitscope_perf_read_origin(&trailer, attributes, record);
    record->id = jitscope_perf_read_field(&trailer, attributes, PERF_SAMPLE_ID);
    jitscope_perf_read_field(&trailer, attributes, PERF_SAMPLE_STREAM_ID);
    jitscope_perf_read_field(&trailer, attributes, PERF_SAMPLE_CPU);
    record->id |= jitscope_perf_read_field(&trailer, attributes, PERF_SAMPLE_IDENTIFIER);
    return !trailer.failed;
}

static void read_file_identity(struct jitscope_reader *body, uint16_t misc,
                               struct jitscope_perf_record *record) {
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        uint8_t size = (uint8_t)jitscope_reader_u32(body);
        record->mapping.build_id_size = JITSCOPE_MIN(size, MAX_BUILD_ID_SIZE);
        record->mapping.build_id = jitscope_reader_bytes(body, MAX_BUILD_ID_SIZE);
        return;
    }
    uint32_t major = jitscope_reader_u32(body);
    record->mapping.device = makedev(major, jitscope_reader_u32(body));
    record->mapping.inode = jitscope_reader_u64(body);
    record->mapping.inode_generation = jitscope_reader_u64(body);
}

/* Before Linux 3.16 the path came straight after the inode. Protection bits never look like its first letter.
 */
static uint32_t read_mmap_flags(struct jitscope_reader *body) {
    struct jitscope_reader ahead = *body;
    uint8_t first = jitscope_reader_u8(&ahead);
    if (first == '/' || first == '[')
        return 0;
    jitscope_reader_u32(body); /* the protection */
    return jitscope_reader_u32(body);
}

static bool read_mapping(struct jitscope_reader *body, const struct perf_event_header *header,
                         struct jitscope_perf_record *record) {
    struct jitscope_perf_mapping *mapping = &record->mapping;
    record->kind = JITSCOPE_PERF_MAPPING;
    read_thread(body, record);
    mapping->start = jitscope_reader_u64(body);
    mapping->size = jitscope_reader_u64(body);
    mapping->file_offset = jitscope_reader_u64(body);
    if (header->type == PERF_RECORD_MMAP2) {
        read_file_identity(body, header->misc, record);
        mapping->is_shared = read_mmap_flags(body) & MAP_SHARED;
    }
    mapping->path = jitscope_reader_string(body);
    if (record->mode == PERF_RECORD_MISC_KERNEL) {
        record->kind = JITSCOPE_PERF_KERNEL_MAPPING;
        return true;
    }
    return !(header->misc & PERF_RECORD_MISC_MMAP_DATA) && !jitscope_perf_record_is_of_guest(record) &&
           mapping->start + mapping->size > mapping->start;
}

static bool read_kernel_symbol(struct jitscope_reader *body, struct jitscope_perf_record *record) {
    struct jitscope_perf_mapping *mapping = &record->mapping;
    mapping->start = jitscope_reader_u64(body);
    mapping->size = jitscope_reader_u32(body);
    jitscope_reader_u16(body); /* its type */
    record->kind = jitscope_reader_u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER
                       ? JITSCOPE_PERF_KERNEL_SYMBOL_GONE
                       : JITSCOPE_PERF_KERNEL_SYMBOL;
    mapping->path = jitscope_reader_string(body);
    return true;
}

static bool read_name(struct jitscope_reader *body, uint16_t misc, struct jitscope_perf_record *record) {
    record->kind = misc & PERF_RECORD_MISC_COMM_EXEC ? JITSCOPE_PERF_EXEC : JITSCOPE_PERF_RENAME;
    read_thread(body, record);
    record->name = jitscope_reader_string(body);
    return true;
}

/* perf describes the threads that were there before it with forks that never happened. */
static bool read_task(struct jitscope_reader *body, const struct perf_event_header *header,
                      struct jitscope_perf_record *record) {
    record->kind = header->type == PERF_RECORD_FORK ? JITSCOPE_PERF_FORK : JITSCOPE_PERF_EXIT;
    record->pid = (pid_t)jitscope_reader_u32(body);
    record->parent.pid = (pid_t)jitscope_reader_u32(body);
    record->tid = (pid_t)jitscope_reader_u32(body);
    record->parent.tid = (pid_t)jitscope_reader_u32(body);
    return !(header->misc & PERF_RECORD_MISC_FORK_EXEC) && !(record->has_time && record->time == 0);
}

static bool read_loss(struct jitscope_reader *body, const struct perf_event_header *header,
                      struct jitscope_perf_record *record) {
    record->kind =
        header->type == PERF_RECORD_LOST ? JITSCOPE_PERF_LOSS_IN_RING : JITSCOPE_PERF_LOSS_OF_EVENT;
    if (header->type == PERF_RECORD_LOST)
        jitscope_reader_u64(body); /* the event's id */
    record->lost = jitscope_reader_u64(body);
    return !(header->misc & MISC_LOST_TO_FILTER);
}

static bool read_deferred_chain(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                                struct jitscope_perf_record *record) {
    record->kind = JITSCOPE_PERF_DEFERRED_CHAIN;
    record->sample.cookie = jitscope_reader_u64(body);
    uint64_t count = jitscope_reader_u64(body);
    jitscope_perf_take_chain(jitscope_perf_read_words(body, count), count, attributes, &record->sample);
    return count > 0;
}

static bool read_side_band(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                           const struct perf_event_header *header, struct jitscope_perf_record *record) {
    bool is_whole = read_trailer(body, attributes, record);
    body->failed |= !is_whole;
    switch (header->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return read_mapping(body, header, record);
    case PERF_RECORD_KSYMBOL:
        return read_kernel_symbol(body, record);
    case PERF_RECORD_COMM:
        return read_name(body, header->misc, record);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return read_task(body, header, record);
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        return read_loss(body, header, record);
    case RECORD_CALLCHAIN_DEFERRED:
        return read_deferred_chain(body, attributes, record);
    default:
        body->failed = false; /* its layout is unknown */
        return false;
    }
}

static struct jitscope_reader body_of(const struct perf_event_header *header) {
    return jitscope_reader_over(header + 1, header->size - sizeof *header);
}

int jitscope_perf_record_parse(const struct perf_event_attr *attributes,
                               const struct perf_event_header *header,
                               struct jitscope_perf_record *record_out) {
    struct jitscope_reader body = body_of(header);
    memset(record_out, 0, sizeof *record_out);
    record_out->mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    bool is_of_use = true;
    if (header->type == PERF_RECORD_SAMPLE)
        jitscope_perf_read_sample(&body, attributes, record_out);
    else
        is_of_use = read_side_band(&body, attributes, header, record_out);
    return body.failed ? -EINVAL : is_of_use;
}

uint64_t jitscope_perf_record_id(const struct perf_event_attr *attributes,
                                 const struct perf_event_header *header) {
    struct jitscope_reader body = body_of(header);
    if (header->type != PERF_RECORD_SAMPLE && !attributes->sample_id_all)
        return 0;
    if (attributes->sample_type & PERF_SAMPLE_IDENTIFIER) {
        if (header->type != PERF_RECORD_SAMPLE)
            jitscope_reader_bytes(&body, body.size - sizeof(uint64_t));
        return jitscope_reader_u64(&body);
    }
    struct jitscope_perf_record record = {0};
    if (header->type == PERF_RECORD_SAMPLE)
        jitscope_perf_read_sample_head(&body, attributes, &record);
    else
        read_trailer(&body, attributes, &record);
    return record.id;
}
