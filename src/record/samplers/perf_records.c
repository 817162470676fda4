#include "record/samplers/perf_records.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/array.h"
#include "base/reader.h"

/* Newer than some systems' headers. */
enum { BRANCH_HAS_INDEX = 1 << 17, BRANCH_HAS_COUNTERS = 1 << 19, MAX_BUILD_ID_SIZE = 20 };

/* perf's number for each register, in DWARF's order. */
static const uint8_t perf_registers[JITSCOPE_REGISTER_COUNT] = {
    PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,  PERF_REG_X86_SI,
    PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,  PERF_REG_X86_R9,
    PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
    PERF_REG_X86_R15, PERF_REG_X86_IP,
};

uint64_t jitscope_perf_register_mask(void) {
    uint64_t mask = 0;
    for (size_t i = 0; i < JITSCOPE_REGISTER_COUNT; i++)
        mask |= UINT64_C(1) << perf_registers[i];
    return mask;
}

static const uint64_t *read_words(struct jitscope_reader *body, uint64_t count) {
    body->failed |= body->position % sizeof(uint64_t) != 0;
    if (!jitscope_reader_expect(body, count, sizeof(uint64_t)))
        return NULL;
    return (const void *)jitscope_reader_bytes(body, count * sizeof(uint64_t));
}

/* Reads a field of one word, or gives 0 if the event does not have it. */
static uint64_t read_field(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                           uint64_t field) {
    return attributes->sample_type & field ? jitscope_reader_u64(body) : 0;
}

static void read_thread(struct jitscope_reader *body, struct jitscope_trace_event *event) {
    event->pid = (pid_t)jitscope_reader_u32(body);
    event->tid = (pid_t)jitscope_reader_u32(body);
}

/* The fields that come first in a sample. Returns its address. */
static const uint64_t *read_sample_head(struct jitscope_reader *body,
                                        const struct perf_event_attr *attributes,
                                        struct jitscope_perf_record *record) {
    record->id = read_field(body, attributes, PERF_SAMPLE_IDENTIFIER);
    const uint64_t *address = attributes->sample_type & PERF_SAMPLE_IP ? read_words(body, 1) : NULL;
    read_thread(body, &record->event);
    record->reporter = record->event.tid;
    record->event.time = read_field(body, attributes, PERF_SAMPLE_TIME);
    read_field(body, attributes, PERF_SAMPLE_ADDR);
    record->id |= read_field(body, attributes, PERF_SAMPLE_ID);
    return address;
}

/* Every other record ends with these, which are taken off `body`. */
static bool read_trailer(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                         struct jitscope_perf_record *record) {
    const uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                            PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    if (!attributes->sample_id_all)
        return true;
    size_t size = (size_t)__builtin_popcountll(attributes->sample_type & fields) * sizeof(uint64_t);
    struct jitscope_reader trailer = *body;
    *body = jitscope_reader_slice(&trailer, trailer.size - size);
    read_thread(&trailer, &record->event);
    record->reporter = record->event.tid;
    record->event.time = read_field(&trailer, attributes, PERF_SAMPLE_TIME);
    record->id = read_field(&trailer, attributes, PERF_SAMPLE_ID);
    read_field(&trailer, attributes, PERF_SAMPLE_STREAM_ID);
    read_field(&trailer, attributes, PERF_SAMPLE_CPU);
    record->id |= read_field(&trailer, attributes, PERF_SAMPLE_IDENTIFIER);
    return !trailer.failed;
}

static void skip_counts(struct jitscope_reader *body, uint64_t format) {
    uint64_t count = format & PERF_FORMAT_GROUP ? jitscope_reader_u64(body) : 1;
    read_words(body, (uint64_t)__builtin_popcountll(
                         format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)));
    int words_for_each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
    for (int i = 0; i < words_for_each; i++)
        read_words(body, count);
}

static void skip_branches(struct jitscope_reader *body, uint64_t type) {
    uint64_t count = jitscope_reader_u64(body);
    if (type & BRANCH_HAS_INDEX)
        jitscope_reader_u64(body);
    if (jitscope_reader_expect(body, count, sizeof(struct perf_branch_entry)))
        jitscope_reader_bytes(body, count * sizeof(struct perf_branch_entry));
    if (type & BRANCH_HAS_COUNTERS)
        read_words(body, count);
}

static void read_chain(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                       struct jitscope_trace_sample *sample) {
    uint64_t count = jitscope_reader_u64(body);
    const uint64_t *words = read_words(body, count);
    for (uint64_t i = 0; words && i + 1 < count; i++) {
        if (words[i] == PERF_CONTEXT_USER) {
            sample->chain = &words[i + 1];
            sample->chain_length = count - i - 1;
            size_t limit = attributes->sample_max_stack ? attributes->sample_max_stack : PERF_MAX_STACK_DEPTH;
            sample->chain_is_cut = sample->chain_length >= limit;
            return;
        }
    }
}

static void read_registers(struct jitscope_reader *body, uint64_t mask,
                           struct jitscope_trace_sample *sample) {
    uint64_t abi = jitscope_reader_u64(body);
    const uint64_t *words = read_words(body, abi ? (uint64_t)__builtin_popcountll(mask) : 0);
    for (size_t i = 0; words && abi == PERF_SAMPLE_REGS_ABI_64 && i < JITSCOPE_REGISTER_COUNT; i++) {
        uint64_t bit = UINT64_C(1) << perf_registers[i];
        if (mask & bit) {
            const uint64_t *word = &words[__builtin_popcountll(mask & (bit - 1))];
            sample->registers[i] = *word;
            sample->known_registers |= 1U << i;
            if (i == JITSCOPE_REGISTER_IP && sample->chain_length == 0) {
                sample->chain = word;
                sample->chain_length = 1;
            }
        }
    }
}

static void read_stack(struct jitscope_reader *body, struct jitscope_trace_sample *sample) {
    uint64_t room = jitscope_reader_u64(body);
    sample->stack = jitscope_reader_bytes(body, room);
    uint64_t used = room ? jitscope_reader_u64(body) : 0;
    sample->stack_size = JITSCOPE_MIN(used, room);
}

static bool read_sample(struct jitscope_reader *body, const struct perf_event_attr *attributes, uint16_t misc,
                        struct jitscope_perf_record *record) {
    struct jitscope_trace_sample *sample = &record->event.sample;
    uint64_t type = attributes->sample_type;
    record->event.kind = JITSCOPE_TRACE_SAMPLE;
    record->in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    sample->weight = 1;
    const uint64_t *address = read_sample_head(body, attributes, record);
    if (address && !record->in_kernel) {
        sample->chain = address;
        sample->chain_length = 1;
    }
    read_field(body, attributes, PERF_SAMPLE_STREAM_ID);
    read_field(body, attributes, PERF_SAMPLE_CPU);
    record->period = type & PERF_SAMPLE_PERIOD ? jitscope_reader_u64(body) : attributes->sample_period;
    if (type & PERF_SAMPLE_READ)
        skip_counts(body, attributes->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        read_chain(body, attributes, sample);
    if (type & PERF_SAMPLE_RAW)
        jitscope_reader_bytes(body, jitscope_reader_u32(body));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(body, attributes->branch_sample_type);
    if (type & PERF_SAMPLE_REGS_USER)
        read_registers(body, attributes->sample_regs_user, sample);
    if (type & PERF_SAMPLE_STACK_USER)
        read_stack(body, sample);
    else
        sample->known_registers = 0; /* they lead nowhere without a stack */
    return sample->chain_length > 0 || record->in_kernel;
}

static void read_file_identity(struct jitscope_reader *body, uint16_t misc,
                               struct jitscope_perf_record *record) {
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        uint8_t size = (uint8_t)jitscope_reader_u32(body);
        record->build_id_size = JITSCOPE_MIN(size, MAX_BUILD_ID_SIZE);
        record->build_id = jitscope_reader_bytes(body, MAX_BUILD_ID_SIZE);
        return;
    }
    uint32_t major = jitscope_reader_u32(body);
    record->event.mapping.device = makedev(major, jitscope_reader_u32(body));
    record->event.mapping.inode = jitscope_reader_u64(body);
    record->inode_generation = jitscope_reader_u64(body);
}

static bool read_mapping(struct jitscope_reader *body, const struct perf_event_header *header,
                         struct jitscope_perf_record *record) {
    struct jitscope_mapping *mapping = &record->event.mapping;
    record->event.kind = JITSCOPE_TRACE_MAPPING;
    read_thread(body, &record->event);
    mapping->start = jitscope_reader_u64(body);
    mapping->size = jitscope_reader_u64(body);
    mapping->file_offset = jitscope_reader_u64(body);
    bool is_code = !(header->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (header->type == PERF_RECORD_MMAP2) {
        read_file_identity(body, header->misc, record);
        is_code = jitscope_reader_u32(body) & PROT_EXEC;
        jitscope_reader_u32(body); /* mmap's flags */
    }
    mapping->path = jitscope_reader_string(body);
    return is_code && (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER &&
           mapping->start + mapping->size > mapping->start;
}

static void read_name(struct jitscope_reader *body, uint16_t misc, struct jitscope_trace_event *event) {
    event->kind = misc & PERF_RECORD_MISC_COMM_EXEC ? JITSCOPE_TRACE_EXEC : JITSCOPE_TRACE_RENAME;
    read_thread(body, event);
    event->name = jitscope_reader_string(body);
}

static void read_task(struct jitscope_reader *body, uint32_t type, struct jitscope_trace_event *event) {
    event->kind = type == PERF_RECORD_FORK ? JITSCOPE_TRACE_FORK : JITSCOPE_TRACE_EXIT;
    event->pid = (pid_t)jitscope_reader_u32(body);
    event->parent.pid = (pid_t)jitscope_reader_u32(body);
    event->tid = (pid_t)jitscope_reader_u32(body);
    event->parent.tid = (pid_t)jitscope_reader_u32(body);
}

static bool read_news(struct jitscope_reader *body, const struct perf_event_header *header,
                      struct jitscope_perf_record *record) {
    switch (header->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return read_mapping(body, header, record);
    case PERF_RECORD_COMM:
        read_name(body, header->misc, &record->event);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        read_task(body, header->type, &record->event);
        return true;
    case PERF_RECORD_LOST:
        record->event.kind = JITSCOPE_TRACE_LOST;
        jitscope_reader_u64(body); /* the event's id */
        record->event.lost_samples = jitscope_reader_u64(body);
        return true;
    default:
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
    bool is_of_use;
    if (header->type == PERF_RECORD_SAMPLE)
        is_of_use = read_sample(&body, attributes, header->misc, record_out);
    else if (read_trailer(&body, attributes, record_out))
        is_of_use = read_news(&body, header, record_out);
    else
        return -EINVAL;
    return body.failed ? -EINVAL : is_of_use;
}

uint64_t jitscope_perf_record_id(const struct perf_event_attr *attributes,
                                 const struct perf_event_header *header) {
    struct jitscope_reader body = body_of(header);
    if (attributes->sample_type & PERF_SAMPLE_IDENTIFIER) {
        if (header->type != PERF_RECORD_SAMPLE)
            jitscope_reader_bytes(&body, body.size - sizeof(uint64_t));
        return jitscope_reader_u64(&body);
    }
    struct jitscope_perf_record record = {0};
    if (header->type == PERF_RECORD_SAMPLE)
        read_sample_head(&body, attributes, &record);
    else
        read_trailer(&body, attributes, &record);
    return record.id;
}
