#include "profiler/samplers/perf/perf_trace.h"

uint64_t jitscope_perf_trace_register_mask(const struct jitscope_arch *arch) {
    uint64_t mask = 0;
    for (size_t i = 0; i < arch->elf->register_count; i++)
        mask |= UINT64_C(1) << arch->perf_registers[i];
    return mask;
}

/* NULL if the sample does not have it. */
static const uint64_t *find_register(const struct jitscope_arch *arch,
                                     const struct jitscope_perf_sample *sample, size_t number) {
    uint64_t bit = UINT64_C(1) << arch->perf_registers[number];
    return sample->register_mask & bit
               ? &sample->registers[__builtin_popcountll(sample->register_mask & (bit - 1))]
               : NULL;
}

static void convert_sample(const struct jitscope_arch *arch, const struct jitscope_perf_sample *given,
                           struct jitscope_trace_sample *sample) {
    *sample = (struct jitscope_trace_sample){.machine = arch->elf->machine,
                                             .chain = given->chain,
                                             .chain_length = given->chain_length,
                                             .chain_is_cut = given->chain_is_cut,
                                             .stack = given->stack,
                                             .stack_size = given->stack_size};
    if (sample->chain_length == 0) {
        sample->chain = find_register(arch, given, JITSCOPE_REGISTER_IP);
        sample->chain_length = sample->chain != NULL;
    }
    /* The registers lead nowhere without a stack. */
    for (size_t i = 0; given->has_stack && i < arch->elf->register_count; i++) {
        const uint64_t *word = find_register(arch, given, i);
        if (word) {
            sample->registers[i] = *word;
            sample->known_registers |= 1U << i;
        }
    }
}

bool jitscope_perf_trace_convert(const struct jitscope_arch *arch, const struct jitscope_perf_record *record,
                                 struct jitscope_trace_event *event_out) {
    struct jitscope_trace_event *event = event_out;
    event->time = record->time;
    event->pid = record->pid;
    event->tid = record->tid;
    switch (record->kind) {
    case JITSCOPE_PERF_SAMPLE:
        event->kind = JITSCOPE_TRACE_SAMPLE;
        convert_sample(arch, &record->sample, &event->sample);
        return true;
    case JITSCOPE_PERF_MAPPING:
        event->kind = JITSCOPE_TRACE_MAPPING;
        event->mapping = (struct jitscope_mapping){.start = record->mapping.start,
                                                   .size = record->mapping.size,
                                                   .file_offset = record->mapping.file_offset,
                                                   .device = record->mapping.device,
                                                   .inode = record->mapping.inode,
                                                   .path = record->mapping.path,
                                                   .is_shared = record->mapping.is_shared};
        return true;
    case JITSCOPE_PERF_FORK:
    case JITSCOPE_PERF_EXIT:
        event->kind = record->kind == JITSCOPE_PERF_FORK ? JITSCOPE_TRACE_FORK : JITSCOPE_TRACE_EXIT;
        event->parent.pid = record->parent.pid;
        event->parent.tid = record->parent.tid;
        return true;
    case JITSCOPE_PERF_EXEC:
    case JITSCOPE_PERF_RENAME:
        event->kind = record->kind == JITSCOPE_PERF_EXEC ? JITSCOPE_TRACE_EXEC : JITSCOPE_TRACE_RENAME;
        event->name = record->name;
        return true;
    case JITSCOPE_PERF_LOSS_IN_RING:
    case JITSCOPE_PERF_LOSS_OF_EVENT:
        event->kind = JITSCOPE_TRACE_LOST;
        event->lost_samples = record->lost;
        return true;
    default:
        return false;
    }
}
