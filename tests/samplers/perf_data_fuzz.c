/* Any bytes as a perf.data: opened, and walked twice as an import does. */
#include "format/profiler/perf/walk.h"
#include "profiler/samplers/perf/perf_trace.h"
#include "profiler/samplers/replay/event_choice.h"
#include "profiler/samplers/replay/kernel.h"

static void touch_sample(const struct jitscope_replay_index *index, size_t event,
                         const struct jitscope_perf_record *record) {
    struct jitscope_trace_event converted;
    const struct jitscope_trace_sample *sample = &converted.sample;
    if (event >= index->events.count || index->events.items[event].samples == 0 ||
        !jitscope_perf_trace_convert(index->arch, record, &converted))
        abort();
    if (jitscope_replay_index_deferred_chain(index, record).size % sizeof *sample->chain != 0)
        abort();
    if (sample->chain_length > 0)
        jitscope_hash_bytes(sample->chain, sample->chain_length * sizeof *sample->chain);
    if (sample->stack_size > 0)
        jitscope_hash_bytes(sample->stack, sample->stack_size);
}

static void walk_again(struct jitscope_perf_file *file, const struct jitscope_replay_index *index) {
    struct jitscope_kernel kernel = {.image_name = "[kernel.kallsyms]"};
    for (size_t i = 0; i < index->side_band.count; i++)
        if (jitscope_perf_record_maps_kernel(&index->side_band.items[i]))
            jitscope_kernel_take(&kernel, &index->side_band.items[i]);
    struct jitscope_perf_walk *walk = jitscope_perf_walk_begin(file);
    struct jitscope_perf_record record;
    size_t event;
    for (int result; (result = jitscope_perf_walk_next(walk, NULL, &event, &record)) != 0;) {
        if (result < 0)
            abort();
        if (record.kind == JITSCOPE_PERF_SAMPLE) {
            touch_sample(index, event, &record);
            jitscope_kernel_module_at(&kernel, record.sample.address);
        }
    }
    jitscope_perf_walk_end(walk);
    jitscope_kernel_free(&kernel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_error error;
    struct jitscope_perf_file file;
    struct jitscope_replay_index index = {0};
    if (jitscope_perf_file_open(data, size, &error, &file) == 0 &&
        jitscope_replay_index_read(&file, &error, &index) == 0 &&
        jitscope_replay_index_choose_event(&index, &file, NULL, &error) == 0)
        walk_again(&file, &index);
    jitscope_replay_index_free(&index);
    jitscope_perf_file_close(&file);
    return 0;
}
