/* The second pass over a perf.data, which hands its samples to the recorder with the side-band records
 * between them. */
#include "base/must.h"
#include "profiler/samplers/replay/kernel.h"
#include "profiler/samplers/replay/state.h"

struct replay {
    struct jitscope_import *import;
    uint64_t sample_count; /* of all events */
    size_t news_count;
    struct jitscope_kernel kernel;
    struct jitscope_table kernel_codes; /* ids, by name and module */
    JITSCOPE_ARRAY(uint64_t) chain;

    /* Of the chosen events so far. */
    uint64_t samples;
    double periods;
    uint64_t weight;
    uint64_t idle_weight;
};

static void replay_news_until(struct replay *replay, uint64_t time) {
    struct jitscope_import *import = replay->import;
    for (; replay->news_count < import->overview.news.count; replay->news_count++) {
        const struct jitscope_perf_record *record = &import->overview.news.items[replay->news_count];
        struct jitscope_trace_event event = record->event;
        if (event.time > time)
            return;
        if (record->subject != JITSCOPE_PERF_TRACE_EVENT) {
            jitscope_kernel_take(&replay->kernel, record);
            continue;
        }
        if (event.kind == JITSCOPE_TRACE_MAPPING) {
            jitscope_import_read_dump(import, &event);
            event.mapping = jitscope_import_check_binary(import, record);
        }
        jitscope_recorder_trace(import->recorder, &event);
    }
}

/* Each sample gets at least 1, and what rounding gives or takes is passed on to the next. So the weights add
 * up to the mean weight for each sample. */
static uint32_t weigh(struct replay *replay, uint64_t period) {
    const struct jitscope_event_totals *all = &replay->import->overview.chosen;
    uint64_t whole = all->samples * replay->import->past.mean_weight;
    replay->samples++;
    replay->periods += (double)period;
    uint64_t reached = replay->weight + 1;
    if (replay->import->past.mean_weight > 1) {
        double due = JITSCOPE_MIN(replay->periods / all->periods, 1) * (double)whole + 0.5;
        reached =
            JITSCOPE_MAX(reached, JITSCOPE_MIN((uint64_t)due, whole - (all->samples - replay->samples)));
    }
    uint32_t weight = (uint32_t)JITSCOPE_MIN(reached - replay->weight, UINT32_MAX);
    replay->weight = reached;
    return weight;
}

static bool is_idle(const struct jitscope_perf_record *record) {
    return record->event.pid == 0 && record->mode == PERF_RECORD_MISC_KERNEL;
}

/* The one frame that stands for all that is not the program's own code. */
static uint64_t kernel_code_of(struct replay *replay, const struct jitscope_perf_record *record) {
    const char *name = is_idle(record) ? "[idle]" : "[kernel]", *module = NULL;
    if (jitscope_perf_record_is_of_guest(record))
        name = module = "[guest]";
    else if (record->mode == PERF_RECORD_MISC_KERNEL)
        module = jitscope_kernel_module_at(&replay->kernel, record->address);
    uint64_t key = jitscope_hash_u64((uintptr_t)module) + (uintptr_t)name;
    uint64_t code = jitscope_table_get(&replay->kernel_codes, key);
    if (!code) {
        code = jitscope_recorder_add_kernel(replay->import->recorder, name, module ? module : "[unknown]");
        jitscope_must_succeed(jitscope_table_put(&replay->kernel_codes, key, code));
    }
    return code;
}

static void complete_chain(struct replay *replay, const struct perf_event_attr *event,
                           struct jitscope_perf_record *record) {
    struct jitscope_trace_sample *sample = &record->event.sample;
    struct jitscope_string words = {(const char *)sample->chain,
                                    sample->chain_length * sizeof *sample->chain};
    if (record->is_deferred)
        words = jitscope_overview_deferred_chain(&replay->import->overview, record);
    size_t count = words.size / sizeof *sample->chain;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&replay->chain, count + 1));
    if (count > 0)
        memcpy(replay->chain.items, words.text, words.size);
    jitscope_perf_take_chain(replay->chain.items, count, event, sample);
    sample->chain_is_cut |= record->is_deferred && count == 0;
    /* A precise event's chain starts where the interrupt came, which is later than the sampled instruction.
     */
    if (record->mode == PERF_RECORD_MISC_USER && (record->address || count == 0)) {
        replay->chain.items[0] = record->address;
        sample->chain_length = JITSCOPE_MAX(count, 1);
    }
}

static int replay_record(void *context, size_t event, struct jitscope_perf_record *record) {
    struct replay *replay = context;
    struct jitscope_import *import = replay->import;
    const struct jitscope_overview *overview = &import->overview;
    size_t stretch = replay->sample_count / JITSCOPE_OVERVIEW_STRETCH;
    /* The bound holds unless the file has changed since it was first read. */
    if (!jitscope_perf_record_is_sample(record) || stretch >= overview->horizons.count)
        return 0;
    if (replay->sample_count++ % JITSCOPE_OVERVIEW_STRETCH == 0 && overview->horizons.items[stretch] > 0) {
        replay_news_until(replay, overview->horizons.items[stretch]);
        jitscope_recorder_settle(import->recorder, overview->horizons.items[stretch] - 1);
    }
    if (!overview->events.items[event].is_chosen)
        return 0;
    record->event.time = JITSCOPE_MAX(record->event.time, import->past.start);
    replay_news_until(replay, record->event.time);
    struct jitscope_trace_sample *sample = &record->event.sample;
    complete_chain(replay, &import->file.events.items[event], record);
    sample->kernel_code = record->mode == PERF_RECORD_MISC_USER ? 0 : kernel_code_of(replay, record);
    sample->weight = weigh(replay, record->period);
    replay->idle_weight += is_idle(record) ? sample->weight : 0;
    jitscope_recorder_trace(import->recorder, &record->event);
    return 0;
}

static void tell_of_idleness(const struct replay *replay) {
    struct jitscope_recorder *recorder = replay->import->recorder;
    jitscope_recorder_trace(recorder,
                            &(struct jitscope_trace_event){.kind = JITSCOPE_TRACE_RENAME, .name = "swapper"});
    jitscope_recorder_note(recorder,
                           "Idle CPUs have %.1f%% of the samples, which count in every total, as in perf.",
                           100 * (double)replay->idle_weight / (double)replay->weight);
}

void jitscope_import_replay(struct jitscope_import *import) {
    struct jitscope_error error;
    struct replay replay = {.import = import,
                            .kernel.image_name = import->file.features.kernel_is_vmlinux
                                                     ? "[kernel.vmlinux]"
                                                     : "[kernel.kallsyms]"};
    if (jitscope_perf_file_walk(&import->file, replay_record, &replay, &error) < 0)
        jitscope_recorder_note(import->recorder, "The perf.data changed while it was read, and is now %s.",
                               error.message);
    replay_news_until(&replay, UINT64_MAX);
    if (replay.idle_weight)
        tell_of_idleness(&replay);
    /* Since Linux 6.0, perf ends with each event's part of what the kernel had said was lost. */
    uint64_t lost = JITSCOPE_MAX(import->overview.lost_records, import->overview.chosen.lost_samples);
    if (lost)
        jitscope_recorder_trace(import->recorder, &(struct jitscope_trace_event){.kind = JITSCOPE_TRACE_LOST,
                                                                                 .lost_samples = lost});
    jitscope_kernel_free(&replay.kernel);
    jitscope_table_free(&replay.kernel_codes);
    free(replay.chain.items);
}
