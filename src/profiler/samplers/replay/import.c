#include "profiler/samplers/replay/import.h"

#include <dirent.h>
#include <fnmatch.h>
#include <libgen.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"
#include "format/file_guard.h"
#include "profiler/samplers/replay/state.h"

/* The first keeps each share within 0.01 points of perf's. The page holds sums of weights in 32 bits. */
enum { FINEST_MEAN_WEIGHT = 1 << 14, MAX_TOTAL_WEIGHT = INT32_MAX };

static void tell_of_samples(const struct jitscope_import *import) {
    const struct jitscope_event_totals *chosen = &import->overview.chosen;
    struct jitscope_recorder *recorder = import->recorder;
    if (import->sampler.frequency == 0)
        jitscope_recorder_note(recorder, "The samples count %s, not CPU time.", chosen->name);
    if (chosen->has_unequal_periods)
        jitscope_recorder_note(
            recorder, "The samples had unequal periods, so counts are in units of the mean period, %.0f.",
            import->past.mean_period);
    if (!chosen->has_callers)
        jitscope_recorder_note(
            recorder, "The samples have no stacks. Record with `-g` or `--call-graph dwarf` to see callers.");
    if (!(import->file.events.items[import->overview.first_chosen].sample_type & PERF_SAMPLE_TIME))
        jitscope_recorder_note(recorder, "The samples have no times, so those shown give only their order.");
}

static void tell_what_was_done(const struct jitscope_import *import) {
    struct jitscope_recorder *recorder = import->recorder;
    if (import->file.is_unfinished)
        jitscope_recorder_note(
            recorder, "The perf.data ends early, as when perf is killed. Its whole records were kept.");
    if (import->file.features.has_hardware_trace)
        jitscope_recorder_note(
            recorder, "The hardware trace was not decoded. `perf inject --itrace` turns it into samples.");
    if (import->overview.chosen.samples)
        tell_of_samples(import);
    else
        jitscope_recorder_note(recorder, "The perf.data has no samples. Run `perf record` for longer.");
    char *others = jitscope_overview_list_other_events(&import->overview);
    if (others)
        jitscope_recorder_note(recorder, "Only %s was imported. --event chooses another: %s.",
                               import->sampler.name, others);
    free(others);
}

static void finish(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder) {
    struct jitscope_import *import = (struct jitscope_import *)sampler;
    if (recorder) {
        import->recorder = recorder;
        jitscope_import_replay(import);
        jitscope_import_read_maps(import);
        tell_what_was_done(import);
    }
    jitscope_table_free(&import->verdicts);
    jitscope_table_free(&import->dumps);
    jitscope_overview_free(&import->overview);
    jitscope_perf_file_close(&import->file);
    for (size_t i = 0; i < import->inputs.count; i++) {
        jitscope_input_close(&import->inputs.items[i].bytes);
        free(import->inputs.items[i].path);
    }
    free(import->inputs.items);
    free(import->folder);
    free(import);
}

/* Takes over `path`. */
static int add_input(struct jitscope_import *import, char *path, struct jitscope_error *error) {
    JITSCOPE_MUST_APPEND(&import->inputs, (struct jitscope_import_input){.path = path});
    return jitscope_input_open(path, error, &import->inputs.items[import->inputs.count - 1].bytes);
}

static int is_part(const struct dirent *entry) {
    return fnmatch("data.[0-9]*", entry->d_name, 0) == 0 && !strchr(entry->d_name + strlen("data."), '.');
}

/* With --threads or --kcore, perf writes a folder. Its `data` has the header. */
static int open_inputs(struct jitscope_import *import, const char *path, struct jitscope_error *error) {
    struct dirent **entries;
    int count = scandir(path, &entries, is_part, versionsort);
    if (count < 0)
        return add_input(import, jitscope_must_format("%s", path), error);
    int result = add_input(import, jitscope_must_format("%s/data", path), error);
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = add_input(import, jitscope_must_format("%s/%s", path, entries[i]->d_name), error);
        free(entries[i]);
    }
    free(entries);
    return result;
}

static int read_inputs(struct jitscope_import *import, const char *event_name, struct jitscope_error *error) {
    const struct jitscope_import_input *input = import->inputs.items;
    int result = jitscope_perf_file_open(input->bytes.data, input->bytes.size, error, &import->file);
    while (++input < import->inputs.items + import->inputs.count)
        jitscope_perf_file_add_part(&import->file, jitscope_text_base_name(input->path), input->bytes.data,
                                    input->bytes.size);
    if (result == 0)
        result = jitscope_overview_read(&import->file, error, &import->overview);
    return result < 0 ? result
                      : jitscope_overview_choose_event(&import->overview, &import->file, event_name, error);
}

/* Unless perf compared its clock with the wall's, the run is taken to have ended when the file was last
 * written. */
static void place_run(struct jitscope_import *import) {
    struct stat status;
    if (stat(import->inputs.items[0].path, &status) < 0 || !S_ISREG(status.st_mode)) {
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

static void choose_units(struct jitscope_import *import) {
    const struct jitscope_event_totals *chosen = &import->overview.chosen;
    struct jitscope_past *past = &import->past;
    past->mean_period = chosen->samples ? chosen->periods / (double)chosen->samples : 0;
    past->mean_weight = chosen->has_unequal_periods ? FINEST_MEAN_WEIGHT : 1;
    while (past->mean_weight > 1 && chosen->samples > MAX_TOTAL_WEIGHT / past->mean_weight)
        past->mean_weight /= 2;
}

/* Samples for each second of CPU time, or 0 if they count something else. Only a clock's periods are time:
 * the rate that was asked of `cycles` is a goal, which the kernel misses by far whenever a thread starts or
 * wakes. */
static unsigned frequency_of(const struct jitscope_import *import) {
    if (!jitscope_perf_event_is_clock(&import->file.events.items[import->overview.first_chosen]) ||
        import->past.mean_period < 1)
        return 0;
    return (unsigned)JITSCOPE_MAX((double)JITSCOPE_SECOND / import->past.mean_period + 0.5, 1);
}

int jitscope_import_open(const char *path, const char *event_name, const char *output_path,
                         struct jitscope_error *error, const char **command_out,
                         struct jitscope_sampler **sampler_out) {
    struct jitscope_import *import = jitscope_must_allocate(1, sizeof *import);
    char *copy = jitscope_must_format("%s", path);
    import->folder = jitscope_must_format("%s", dirname(copy));
    free(copy);
    if (strcmp(path, "-") == 0)
        path = "/dev/stdin";
    int result = open_inputs(import, path, error);
    for (size_t i = 0; result == 0 && i < import->inputs.count; i++)
        result = jitscope_output_check_input(output_path, import->inputs.items[i].path, error);
    if (result == 0 && (result = read_inputs(import, event_name, error)) < 0)
        jitscope_error_prefix(error, result, path);
    if (result < 0) {
        finish(&import->sampler, NULL);
        return result;
    }
    place_run(import);
    choose_units(import);
    import->sampler = (struct jitscope_sampler){.name = import->overview.chosen.name,
                                                .frequency = frequency_of(import),
                                                .past = &import->past,
                                                .finish = finish};
    *command_out = import->file.features.command ? import->file.features.command : path;
    *sampler_out = &import->sampler;
    return 0;
}
