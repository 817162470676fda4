#include "record/samplers/perf_records.h"

#include <asm/perf_regs.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/array.h"
#include "base/reader.h"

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
    if (!jitscope_reader_expect(body, count, sizeof(uint64_t)))
        return NULL;
    return (const void *)jitscope_reader_bytes(body, count * sizeof(uint64_t));
}

/* Skips one word for each of these fields that the event has. */
static void skip_fields(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                        uint64_t fields) {
    read_words(body, (uint64_t)__builtin_popcountll(attributes->sample_type & fields));
}

static void read_thread_and_time(struct jitscope_reader *body, struct jitscope_trace_event *event) {
    event->pid = (pid_t)jitscope_reader_u32(body);
    event->tid = (pid_t)jitscope_reader_u32(body);
    event->time = jitscope_reader_u64(body);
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
            sample->registers[i] = words[__builtin_popcountll(mask & (bit - 1))];
            sample->known_registers |= 1U << i;
        }
    }
}

static void read_stack(struct jitscope_reader *body, struct jitscope_trace_sample *sample) {
    uint64_t room = jitscope_reader_u64(body);
    sample->stack = jitscope_reader_bytes(body, room);
    uint64_t used = room ? jitscope_reader_u64(body) : 0;
    sample->stack_size = JITSCOPE_MIN(used, room);
}

static bool read_sample(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                        struct jitscope_trace_event *event) {
    struct jitscope_trace_sample *sample = &event->sample;
    event->kind = JITSCOPE_TRACE_SAMPLE;
    sample->weight = 1;
    skip_fields(body, attributes, PERF_SAMPLE_IDENTIFIER);
    if (attributes->sample_type & PERF_SAMPLE_IP) {
        sample->chain = read_words(body, 1);
        sample->chain_length = 1;
    }
    read_thread_and_time(body, event);
    skip_fields(body, attributes,
                PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                    PERF_SAMPLE_PERIOD);
    if (attributes->sample_type & PERF_SAMPLE_CALLCHAIN)
        read_chain(body, attributes, sample);
    if (attributes->sample_type & PERF_SAMPLE_REGS_USER)
        read_registers(body, attributes->sample_regs_user, sample);
    if (attributes->sample_type & PERF_SAMPLE_STACK_USER)
        read_stack(body, sample);
    return sample->chain_length > 0;
}

static bool read_mapping(struct jitscope_reader *body, const struct perf_event_header *record,
                         struct jitscope_trace_event *event) {
    struct jitscope_mapping *mapping = &event->mapping;
    event->kind = JITSCOPE_TRACE_MAPPING;
    event->pid = (pid_t)jitscope_reader_u32(body);
    event->tid = (pid_t)jitscope_reader_u32(body);
    mapping->start = jitscope_reader_u64(body);
    mapping->size = jitscope_reader_u64(body);
    mapping->file_offset = jitscope_reader_u64(body);
    uint32_t major = jitscope_reader_u32(body);
    mapping->device = makedev(major, jitscope_reader_u32(body));
    mapping->inode = jitscope_reader_u64(body);
    jitscope_reader_u64(body); /* the inode's generation */
    uint32_t protection = jitscope_reader_u32(body);
    jitscope_reader_u32(body); /* mmap's flags */
    mapping->path = jitscope_reader_string(body);
    if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
        mapping->device = mapping->inode = 0;
    return (protection & PROT_EXEC) && mapping->start + mapping->size > mapping->start;
}

static void read_name(struct jitscope_reader *body, const struct perf_event_header *record,
                      struct jitscope_trace_event *event) {
    event->kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? JITSCOPE_TRACE_EXEC : JITSCOPE_TRACE_RENAME;
    event->pid = (pid_t)jitscope_reader_u32(body);
    event->tid = (pid_t)jitscope_reader_u32(body);
    event->name = jitscope_reader_string(body);
}

static void read_task(struct jitscope_reader *body, const struct perf_event_header *record,
                      struct jitscope_trace_event *event) {
    event->kind = record->type == PERF_RECORD_FORK ? JITSCOPE_TRACE_FORK : JITSCOPE_TRACE_EXIT;
    event->pid = (pid_t)jitscope_reader_u32(body);
    event->parent.pid = (pid_t)jitscope_reader_u32(body);
    event->tid = (pid_t)jitscope_reader_u32(body);
    event->parent.tid = (pid_t)jitscope_reader_u32(body);
}

/* Every record but a sample ends with its thread, its time and the event's other identifiers. */
static bool read_trailer(struct jitscope_reader body, const struct perf_event_attr *attributes,
                         struct jitscope_trace_event *event) {
    const uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                            PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    size_t size = (size_t)__builtin_popcountll(attributes->sample_type & fields) * sizeof(uint64_t);
    jitscope_reader_bytes(&body, body.size - size);
    read_thread_and_time(&body, event);
    return !body.failed;
}

bool jitscope_perf_record_parse(const struct perf_event_attr *attributes,
                                const struct perf_event_header *record,
                                struct jitscope_trace_event *event_out) {
    struct jitscope_reader body = jitscope_reader_over(record + 1, record->size - sizeof *record);
    memset(event_out, 0, sizeof *event_out);
    if (record->type == PERF_RECORD_SAMPLE)
        return read_sample(&body, attributes, event_out) && !body.failed;
    if (!read_trailer(body, attributes, event_out))
        return false;
    switch (record->type) {
    case PERF_RECORD_MMAP2:
        return read_mapping(&body, record, event_out) && !body.failed;
    case PERF_RECORD_COMM:
        read_name(&body, record, event_out);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        read_task(&body, record, event_out);
        break;
    case PERF_RECORD_LOST:
        event_out->kind = JITSCOPE_TRACE_LOST;
        jitscope_reader_u64(&body); /* the event's id */
        event_out->lost_samples = jitscope_reader_u64(&body);
        break;
    default:
        return false;
    }
    return !body.failed;
}
