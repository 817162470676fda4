#include "format/profiler/perf/sample.h"

#include "base/array.h"
#include "format/profiler/perf/fields.h"

/* Newer than some systems' headers. */
enum { BRANCH_HAS_INDEX = 1 << 17, BRANCH_HAS_COUNTERS = 1 << 19 };
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

const uint64_t *jitscope_perf_read_sample_head(struct jitscope_reader *body,
                                               const struct perf_event_attr *attributes,
                                               struct jitscope_perf_record *record) {
    record->id = jitscope_perf_read_field(body, attributes, PERF_SAMPLE_IDENTIFIER);
    const uint64_t *address =
        attributes->sample_type & PERF_SAMPLE_IP ? jitscope_perf_read_words(body, 1) : NULL;
    jitscope_perf_read_origin(body, attributes, record);
    jitscope_perf_read_field(body, attributes, PERF_SAMPLE_ADDR);
    record->id |= jitscope_perf_read_field(body, attributes, PERF_SAMPLE_ID);
    return address;
}

static void read_counts(struct jitscope_reader *body, uint64_t format, struct jitscope_perf_counts *counts) {
    size_t times = (size_t)__builtin_popcountll(
        format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    size_t stride = 1 + (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
    uint64_t count = 1;
    /* A group's times come before its values; those of a single event come between its value and its id. */
    if (format & PERF_FORMAT_GROUP) {
        count = jitscope_reader_u64(body);
        jitscope_perf_read_words(body, times);
        times = 0;
    }
    jitscope_reader_expect(body, count, sizeof(uint64_t));
    const uint64_t *words = jitscope_perf_read_words(body, count * (stride + times));
    if (words && format & PERF_FORMAT_ID)
        *counts = (struct jitscope_perf_counts){words, words + 1 + times, count, stride};
}

static void read_branches(struct jitscope_reader *body, uint64_t type, struct jitscope_perf_sample *sample) {
    uint64_t count = jitscope_reader_u64(body);
    if (type & BRANCH_HAS_INDEX)
        jitscope_reader_u64(body);
    if (jitscope_reader_expect(body, count, sizeof *sample->branches))
        sample->branches = (const void *)jitscope_reader_bytes(body, count * sizeof *sample->branches);
    if (sample->branches && type & PERF_SAMPLE_BRANCH_ANY && !(type & PERF_SAMPLE_BRANCH_CALL_STACK))
        sample->branch_count = count;
    if (type & BRANCH_HAS_COUNTERS)
        jitscope_perf_read_words(body, count);
}

void jitscope_perf_take_chain(const uint64_t *words, size_t count, const struct perf_event_attr *attributes,
                              struct jitscope_perf_sample *sample) {
    sample->chain = words;
    sample->chain_length = count;
    sample->chain_is_cut |= jitscope_perf_chain_is_cut(attributes, count);
}

static void read_chain(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                       struct jitscope_perf_sample *sample) {
    uint64_t count = jitscope_reader_u64(body);
    const uint64_t *words = jitscope_perf_read_words(body, count);
    if (words && count > 0 && words[0] == PERF_CONTEXT_KERNEL) {
        sample->kernel_chain = words + 1;
        while (sample->kernel_chain_length < count - 1 &&
               sample->kernel_chain[sample->kernel_chain_length] < PERF_CONTEXT_MAX)
            sample->kernel_chain_length++;
    }
    if (words && count >= 2 && words[count - 2] == CONTEXT_USER_DEFERRED) {
        sample->is_deferred = true;
        sample->cookie = words[count - 1];
        return;
    }
    for (uint64_t i = 0; words && i + 1 < count; i++) {
        if (words[i] == PERF_CONTEXT_USER) {
            jitscope_perf_take_chain(&words[i + 1], count - i - 1, attributes, sample);
            return;
        }
    }
}

static void read_registers(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                           struct jitscope_perf_sample *sample) {
    uint64_t mask = attributes->sample_regs_user, abi = jitscope_reader_u64(body);
    /* Only frame pointers lead to a 32-bit program's callers. */
    sample->chain_is_cut |= abi == PERF_SAMPLE_REGS_ABI_32 && attributes->exclude_callchain_user;
    const uint64_t *words = jitscope_perf_read_words(body, abi ? (uint64_t)__builtin_popcountll(mask) : 0);
    sample->registers = words;
    sample->register_mask = words && abi == PERF_SAMPLE_REGS_ABI_64 ? mask : 0;
}

static void read_stack(struct jitscope_reader *body, struct jitscope_perf_sample *sample) {
    uint64_t room = jitscope_reader_u64(body);
    sample->stack = jitscope_reader_bytes(body, room);
    uint64_t used = room ? jitscope_reader_u64(body) : 0;
    sample->stack_size = JITSCOPE_MIN(used, room);
}

void jitscope_perf_read_sample(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                               struct jitscope_perf_record *record) {
    struct jitscope_perf_sample *sample = &record->sample;
    uint64_t type = attributes->sample_type;
    record->kind = JITSCOPE_PERF_SAMPLE;
    sample->has_callers = type & PERF_SAMPLE_STACK_USER ||
                          (type & PERF_SAMPLE_CALLCHAIN && !attributes->exclude_callchain_user);
    sample->has_stack = type & PERF_SAMPLE_STACK_USER;
    const uint64_t *address = jitscope_perf_read_sample_head(body, attributes, record);
    sample->address = address ? *address : 0;
    if (address && record->mode == PERF_RECORD_MISC_USER) {
        sample->chain = address;
        sample->chain_length = 1;
    }
    jitscope_perf_read_field(body, attributes, PERF_SAMPLE_STREAM_ID);
    jitscope_perf_read_field(body, attributes, PERF_SAMPLE_CPU);
    sample->period = type & PERF_SAMPLE_PERIOD ? jitscope_reader_u64(body) : attributes->sample_period;
    if (type & PERF_SAMPLE_READ)
        read_counts(body, attributes->read_format, &sample->counts);
    if (type & PERF_SAMPLE_CALLCHAIN)
        read_chain(body, attributes, sample);
    if (type & PERF_SAMPLE_RAW)
        jitscope_reader_bytes(body, jitscope_reader_u32(body));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        read_branches(body, attributes->branch_sample_type, sample);
    if (type & PERF_SAMPLE_REGS_USER)
        read_registers(body, attributes, sample);
    if (sample->has_stack)
        read_stack(body, sample);
}
