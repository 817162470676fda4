/* Any bytes as a perf.data: opened, and walked twice as an import does. */
#include "profiler/samplers/replay/kernel.h"
#include "profiler/samplers/replay/overview.h"

struct walk {
    const struct jitscope_overview *overview;
    struct jitscope_kernel kernel;
};

static int touch_sample(void *context, size_t event, struct jitscope_perf_record *record) {
    const struct walk *walk = context;
    const struct jitscope_overview *overview = walk->overview;
    const struct jitscope_trace_sample *sample = &record->event.sample;
    if (!jitscope_perf_record_is_sample(record))
        return 0;
    if (event >= overview->events.count || overview->events.items[event].samples == 0)
        abort();
    if (jitscope_overview_deferred_chain(overview, record).size % sizeof *sample->chain != 0)
        abort();
    jitscope_kernel_module_at(&walk->kernel, record->address);
    if (sample->chain_length > 0)
        jitscope_hash_bytes(sample->chain, sample->chain_length * sizeof *sample->chain);
    if (sample->stack_size > 0)
        jitscope_hash_bytes(sample->stack, sample->stack_size);
    return 0;
}

static void walk_again(struct jitscope_perf_file *file, const struct jitscope_overview *overview) {
    struct walk walk = {overview, {.image_name = "[kernel.kallsyms]"}};
    for (size_t i = 0; i < overview->news.count; i++)
        if (overview->news.items[i].subject != JITSCOPE_PERF_TRACE_EVENT)
            jitscope_kernel_take(&walk.kernel, &overview->news.items[i]);
    if (jitscope_perf_file_walk(file, touch_sample, &walk, NULL) < 0)
        abort();
    jitscope_kernel_free(&walk.kernel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_error error;
    struct jitscope_perf_file file;
    struct jitscope_overview overview = {0};
    if (jitscope_perf_file_open(data, size, &error, &file) == 0 &&
        jitscope_overview_read(&file, &error, &overview) == 0 &&
        jitscope_overview_choose_event(&overview, &file, NULL, &error) == 0)
        walk_again(&file, &overview);
    jitscope_overview_free(&overview);
    jitscope_perf_file_close(&file);
    return 0;
}
