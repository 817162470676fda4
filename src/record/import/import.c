#include "record/import/import.h"

#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "record/import/state.h"

/* Its multiples fill the space between two whole numbers as evenly as any can. */
#define GOLDEN_FRACTION 0.6180339887498949

struct replay {
    struct jitscope_import *import;
    uint64_t record_count;
    uint64_t sample_count;
    size_t news_count;
    uint64_t kernel_code;
    double rounding;
    bool is_reweighed;
};

static void replay_news_until(struct replay *replay, uint64_t time) {
    struct jitscope_import *import = replay->import;
    for (; replay->news_count < import->overview.news.count; replay->news_count++) {
        const struct jitscope_perf_record *record = &import->overview.news.items[replay->news_count];
        struct jitscope_trace_event event = record->event;
        if (event.time > time)
            return;
        if (event.kind == JITSCOPE_TRACE_MAPPING) {
            jitscope_import_read_dump(import, &event);
            event.mapping = jitscope_import_check_binary(import, record);
        }
        jitscope_recorder_trace(import->recorder, &event);
    }
}

/* A sample counts for its period's share, in whole samples of the mean period, rounded up or down without
 * bias. */
static uint32_t weigh(struct replay *replay, uint64_t period) {
    double mean = replay->import->overview.mean_period;
    if (mean == 0 || (double)period == mean)
        return 1;
    replay->is_reweighed = true;
    replay->rounding += GOLDEN_FRACTION;
    replay->rounding -= replay->rounding >= 1;
    return (uint32_t)JITSCOPE_MIN((double)period / mean + replay->rounding, UINT32_MAX);
}

static int replay_record(void *context, size_t event, struct jitscope_perf_record *record) {
    struct replay *replay = context;
    struct jitscope_import *import = replay->import;
    const struct jitscope_overview *overview = &import->overview;
    jitscope_overview_date(&import->file.events.items[event], record, &replay->record_count);
    size_t stretch = replay->sample_count / JITSCOPE_OVERVIEW_STRETCH;
    /* The bounds hold unless the file has changed since it was first read. */
    if (record->event.kind != JITSCOPE_TRACE_SAMPLE || stretch >= overview->horizons.count ||
        event >= overview->events.count)
        return 0;
    if (replay->sample_count++ % JITSCOPE_OVERVIEW_STRETCH == 0 && overview->horizons.items[stretch] > 0) {
        replay_news_until(replay, overview->horizons.items[stretch]);
        jitscope_recorder_settle(import->recorder, overview->horizons.items[stretch] - 1);
    }
    if (!overview->events.items[event].is_chosen || record->event.pid <= 0)
        return 0;
    replay_news_until(replay, record->event.time);
    if (record->in_kernel && !replay->kernel_code)
        replay->kernel_code = jitscope_recorder_add_kernel(import->recorder);
    record->event.time = JITSCOPE_MAX(record->event.time, import->past.start);
    record->event.sample.kernel_code = record->in_kernel ? replay->kernel_code : 0;
    record->event.sample.weight = weigh(replay, record->period);
    if (record->event.sample.weight > 0)
        jitscope_recorder_trace(import->recorder, &record->event);
    return 0;
}

static void tell_what_was_done(const struct replay *replay) {
    const struct jitscope_import *import = replay->import;
    const struct perf_event_attr *chosen = &import->file.events.items[import->overview.chosen];
    struct jitscope_recorder *recorder = import->recorder;
    if (import->file.is_unfinished)
        jitscope_recorder_note(
            recorder, "The perf.data ends early, as when perf is killed. Its whole records were kept.");
    if (import->sampler.frequency == 0)
        jitscope_recorder_note(recorder, "The samples count %s, not CPU time.", import->sampler.name);
    if (replay->is_reweighed)
        jitscope_recorder_note(
            recorder, "The samples had unequal periods, so counts are in units of the mean period, %.0f.",
            import->overview.mean_period);
    if (!(chosen->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)))
        jitscope_recorder_note(
            recorder, "The samples have no stacks. Record with `-g` or `--call-graph dwarf` to see callers.");
    if (!(chosen->sample_type & PERF_SAMPLE_TIME))
        jitscope_recorder_note(recorder, "The samples have no times, so those shown give only their order.");
    for (size_t i = 0; i < import->overview.events.count; i++) {
        const struct jitscope_event_totals *totals = &import->overview.events.items[i];
        if (totals->samples && !totals->is_chosen)
            jitscope_recorder_note(
                recorder, "Only %s was imported. --event chooses another, such as %s (%" PRIu64 " samples).",
                import->sampler.name, jitscope_overview_event_name(&import->file, i), totals->samples);
    }
}

static void finish(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder) {
    struct jitscope_import *import = (struct jitscope_import *)sampler;
    if (recorder) {
        struct jitscope_error error;
        struct replay replay = {.import = import};
        import->recorder = recorder;
        if (jitscope_perf_file_walk(&import->file, replay_record, &replay, &error) < 0)
            jitscope_recorder_note(recorder, "The perf.data changed while it was read, and is now %s.",
                                   error.message);
        replay_news_until(&replay, UINT64_MAX);
        jitscope_import_read_maps(import);
        tell_what_was_done(&replay);
    }
    jitscope_table_free(&import->verdicts);
    jitscope_table_free(&import->dumps);
    jitscope_overview_free(&import->overview);
    jitscope_perf_file_close(&import->file);
    jitscope_input_close(&import->input);
    free(import->folder);
    free(import);
}

/* Samples for each second of CPU time, or 0 if they count something else. */
static unsigned frequency_of(const struct jitscope_import *import) {
    const struct perf_event_attr *event = &import->file.events.items[import->overview.chosen];
    bool is_clock = event->type == PERF_TYPE_SOFTWARE &&
                    (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK);
    if (is_clock && import->overview.mean_period >= 1)
        return (unsigned)((double)JITSCOPE_SECOND / import->overview.mean_period + 0.5);
    bool is_cycles = event->type == PERF_TYPE_HARDWARE && (uint32_t)event->config == PERF_COUNT_HW_CPU_CYCLES;
    return is_cycles && event->freq ? (unsigned)event->sample_freq : 0;
}

/* Unless perf compared its clock with the wall's, the run is taken to have ended when the file was last
 * written. */
static void place_run(struct jitscope_import *import, const char *path) {
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode)) {
        status.st_uid = geteuid();
        clock_gettime(CLOCK_REALTIME, &status.st_mtim);
    }
    import->owner = status.st_uid;
    const struct jitscope_perf_features *features = &import->file.features;
    struct jitscope_past *past = &import->past;
    *past = (struct jitscope_past){.start = import->overview.start, .end = import->overview.end};
    past->wall_start = features->clock_time
                           ? features->wall_time + past->start - features->clock_time
                           : jitscope_clock_nanoseconds(status.st_mtim) - (past->end - past->start);
}

int jitscope_import_open(const char *path, const char *event_name, struct jitscope_error *error,
                         const char **command_out, struct jitscope_sampler **sampler_out) {
    struct jitscope_import *import = jitscope_must_allocate(1, sizeof *import);
    char *copy = jitscope_must_format("%s", path);
    import->folder = jitscope_must_format("%s", dirname(copy));
    free(copy);
    if (strcmp(path, "-") == 0)
        path = "/dev/stdin";
    int result = jitscope_input_open(path, error, &import->input);
    if (result == 0) {
        result = jitscope_perf_file_open(import->input.data, import->input.size, error, &import->file);
        if (result == 0)
            result = jitscope_overview_read(&import->file, event_name, error, &import->overview);
        if (result < 0)
            jitscope_error_prefix(error, result, path);
    }
    if (result < 0) {
        finish(&import->sampler, NULL);
        return result;
    }
    place_run(import, path);
    import->sampler = (struct jitscope_sampler){
        .name = jitscope_overview_event_name(&import->file, import->overview.chosen),
        .frequency = frequency_of(import),
        .past = &import->past,
        .finish = finish};
    *command_out = import->file.features.command ? import->file.features.command : path;
    *sampler_out = &import->sampler;
    return 0;
}
