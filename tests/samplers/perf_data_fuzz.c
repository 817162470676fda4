/* Any bytes as a perf.data: opened, and walked twice as an import does. */
#include "record/import/overview.h"

static int touch_sample(void *context, size_t event, struct jitscope_perf_record *record) {
    const struct jitscope_overview *overview = context;
    const struct jitscope_trace_sample *sample = &record->event.sample;
    if (record->event.kind != JITSCOPE_TRACE_SAMPLE)
        return 0;
    if (event >= overview->events.count || (sample->chain_length == 0 && !record->in_kernel))
        abort();
    if (sample->chain_length > 0)
        jitscope_hash_bytes(sample->chain, sample->chain_length * sizeof *sample->chain);
    if (sample->stack_size > 0)
        jitscope_hash_bytes(sample->stack, sample->stack_size);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_error error;
    struct jitscope_perf_file file;
    struct jitscope_overview overview = {0};
    if (jitscope_perf_file_open(data, size, &error, &file) == 0 &&
        jitscope_overview_read(&file, NULL, &error, &overview) == 0 &&
        jitscope_perf_file_walk(&file, touch_sample, &overview, &error) < 0)
        abort();
    jitscope_overview_free(&overview);
    jitscope_perf_file_close(&file);
    return 0;
}
