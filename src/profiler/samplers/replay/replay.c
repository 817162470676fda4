#include "profiler/samplers/replay/replay.h"

#include "base/clock.h"
#include "base/must.h"
#include "format/profiler/perf/sample.h"
#include "format/profiler/perf/walk.h"
#include "profiler/samplers/perf/perf_trace.h"
#include "profiler/samplers/replay/binaries.h"
#include "profiler/samplers/replay/jit_files.h"
#include "profiler/samplers/replay/kernel.h"
#include "profiler/samplers/replay/notes.h"

struct jitscope_replay {
    struct jitscope_replay_input input;
    struct jitscope_recording_start start;
    struct jitscope_perf_walk *walk;
    size_t stretch;         /* of the samples, for the next step */
    size_t side_band_count; /* of those given */
    struct jitscope_replay_binaries binaries;
    struct jitscope_table dumps; /* those that have been read, by their path in the index */
    struct jitscope_kernel kernel;
    struct jitscope_table kernel_codes; /* ids, by name and module */
    JITSCOPE_ARRAY(uint64_t) chain, branch_ends;

    /* Of the chosen events so far. */
    uint64_t weight;
    uint64_t idle_weight;
};

/* ---- Opening ---- */

static void choose_units(const struct jitscope_replay_input *input, struct jitscope_recording_start *start) {
    const struct jitscope_event_totals *chosen = &input->index.chosen;
    start->period = chosen->samples ? chosen->periods / (double)chosen->samples : 0;
    /* Only a clock's periods are time: the rate that was asked of `cycles` is a goal, which the kernel misses
     * by far whenever a thread starts or wakes. */
    if (jitscope_perf_event_is_clock(jitscope_replay_input_event(input)) && start->period >= 1)
        start->frequency = (unsigned)JITSCOPE_MAX((double)JITSCOPE_SECOND / start->period + 0.5, 1);
}

int jitscope_replay_open(const char *path, const char *event_name, const char *output_path,
                         struct jitscope_error *error, struct jitscope_replay **replay_out) {
    struct jitscope_replay *replay = jitscope_must_allocate(1, sizeof *replay);
    struct jitscope_replay_input *input = &replay->input;
    int result = jitscope_replay_input_open(path, event_name, output_path, error, input);
    if (result < 0) {
        jitscope_replay_close(replay);
        return result;
    }
    const struct jitscope_perf_features *features = &input->file.features;
    replay->start =
        (struct jitscope_recording_start){.command = features->command ? features->command : input->path,
                                          .sampler = input->index.chosen.name,
                                          .machine = input->index.arch->elf->machine,
                                          .time = input->index.start,
                                          .has_branches = input->index.chosen.has_branches,
                                          .wall_time = input->wall_start};
    choose_units(input, &replay->start);
    replay->walk = jitscope_must_have(jitscope_perf_walk_begin(&input->file));
    replay->binaries.input = input;
    replay->kernel.image_name = features->kernel_is_vmlinux ? "[kernel.vmlinux]" : "[kernel.kallsyms]";
    *replay_out = replay;
    return 0;
}

void jitscope_replay_close(struct jitscope_replay *replay) {
    jitscope_perf_walk_end(replay->walk);
    jitscope_replay_binaries_free(&replay->binaries);
    jitscope_table_free(&replay->dumps);
    jitscope_kernel_free(&replay->kernel);
    jitscope_table_free(&replay->kernel_codes);
    free(replay->chain.items);
    free(replay->branch_ends.items);
    jitscope_replay_input_close(&replay->input);
    free(replay);
}

struct jitscope_recording_start jitscope_replay_describe(const struct jitscope_replay *replay) {
    return replay->start;
}

uint64_t jitscope_replay_end(const struct jitscope_replay *replay) {
    return replay->input.index.end;
}

/* ---- Side-band records ---- */

static void read_if_new_dump(struct jitscope_replay *replay, struct jitscope_recorder *recorder,
                             const struct jitscope_trace_event *event) {
    const char *path = event->mapping.path;
    if (!jitscope_mapping_is_jitdump(&event->mapping) || jitscope_table_get(&replay->dumps, (uintptr_t)path))
        return;
    jitscope_must_succeed(jitscope_table_put(&replay->dumps, (uintptr_t)path, true));
    jitscope_jit_files_read_dump(&replay->input, recorder, path, event->pid);
}

static void give_side_band_until(struct jitscope_replay *replay, struct jitscope_recorder *recorder,
                                 uint64_t time) {
    const struct jitscope_replay_index *index = &replay->input.index;
    for (; replay->side_band_count < index->side_band.count; replay->side_band_count++) {
        const struct jitscope_perf_record *record = &index->side_band.items[replay->side_band_count];
        if (record->time > time)
            return;
        struct jitscope_trace_event event;
        if (!jitscope_perf_trace_convert(index->arch, record, &event)) {
            jitscope_kernel_take(&replay->kernel, record);
            continue;
        }
        /* perf describes the threads that were there before it with records of time 0. */
        if (event.kind == JITSCOPE_TRACE_RENAME && event.time == 0)
            event.kind = JITSCOPE_TRACE_PRESENT;
        if (event.kind == JITSCOPE_TRACE_MAPPING) {
            read_if_new_dump(replay, recorder, &event);
            jitscope_replay_binaries_check(&replay->binaries, record, &event.mapping);
        }
        jitscope_recorder_trace(recorder, &event);
    }
}

/* ---- Samples ---- */

static struct jitscope_measure measure_of(const struct jitscope_replay *replay,
                                          const struct jitscope_perf_record *record) {
    uint64_t period = JITSCOPE_MAX(record->sample.period, 1);
    bool is_time = replay->start.frequency > 0;
    return (struct jitscope_measure){record->mode == PERF_RECORD_MISC_USER ? JITSCOPE_STATE_USER
                                                                           : JITSCOPE_STATE_KERNEL,
                                     is_time ? period : 0, is_time ? 0 : period};
}

static bool is_idle(const struct jitscope_perf_record *record) {
    return record->pid == 0 && record->mode == PERF_RECORD_MISC_KERNEL;
}

/* The one frame that stands for all that is not the program's own code. */
static uint64_t kernel_code_of(struct jitscope_replay *replay, struct jitscope_recorder *recorder,
                               const struct jitscope_perf_record *record) {
    const char *name = is_idle(record) ? "[idle]" : "[kernel]", *module = NULL;
    if (jitscope_perf_record_is_of_guest(record))
        name = module = "[guest]";
    else if (record->mode == PERF_RECORD_MISC_KERNEL)
        module = jitscope_kernel_module_at(&replay->kernel, record->sample.address);
    uint64_t key = jitscope_hash_u64((uintptr_t)module) + (uintptr_t)name;
    uint64_t code = jitscope_table_get(&replay->kernel_codes, key);
    if (!code) {
        code = jitscope_recorder_add_kernel(recorder, name, module ? module : "[unknown]");
        jitscope_must_succeed(jitscope_table_put(&replay->kernel_codes, key, code));
    }
    return code;
}

static void complete_chain(struct jitscope_replay *replay, const struct perf_event_attr *attributes,
                           const struct jitscope_perf_record *record, struct jitscope_trace_sample *sample) {
    struct jitscope_string words = {(const char *)sample->chain,
                                    sample->chain_length * sizeof *sample->chain};
    if (record->sample.is_deferred)
        words = jitscope_replay_index_deferred_chain(&replay->input.index, record);
    size_t count = words.size / sizeof *sample->chain;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&replay->chain, count + 1));
    if (count > 0)
        memcpy(replay->chain.items, words.text, words.size);
    sample->chain = replay->chain.items;
    sample->chain_length = count;
    sample->chain_is_cut |=
        jitscope_perf_chain_is_cut(attributes, count) || (record->sample.is_deferred && count == 0);
    /* A precise event's chain starts where the interrupt came, which is later than the sampled instruction.
     */
    if (record->mode == PERF_RECORD_MISC_USER && (record->sample.address || count == 0)) {
        replay->chain.items[0] = record->sample.address;
        sample->chain_length = JITSCOPE_MAX(count, 1);
    }
}

/* The kernel returns to where it left the program, so the program's branches still follow each other without
 * the kernel's. */
static void take_branches(struct jitscope_replay *replay, const struct jitscope_perf_sample *given,
                          struct jitscope_trace_sample *sample) {
    replay->branch_ends.count = 0;
    for (size_t i = 0; replay->start.has_branches && i < given->branch_count; i++) {
        if (given->branches[i].from > INT64_MAX || given->branches[i].to > INT64_MAX)
            continue;
        JITSCOPE_MUST_APPEND(&replay->branch_ends, given->branches[i].to);
        JITSCOPE_MUST_APPEND(&replay->branch_ends, given->branches[i].from);
    }
    sample->branch_ends = replay->branch_ends.items;
    sample->branch_end_count = replay->branch_ends.count;
}

static void give_sample(struct jitscope_replay *replay, struct jitscope_recorder *recorder,
                        const struct perf_event_attr *attributes, const struct jitscope_perf_record *record) {
    struct jitscope_trace_event event;
    struct jitscope_trace_sample *sample = &event.sample;
    jitscope_perf_trace_convert(replay->input.index.arch, record, &event);
    event.time = JITSCOPE_MAX(event.time, replay->start.time);
    give_side_band_until(replay, recorder, event.time);
    complete_chain(replay, attributes, record, sample);
    take_branches(replay, &record->sample, sample);
    sample->kernel_code =
        record->mode == PERF_RECORD_MISC_USER ? 0 : kernel_code_of(replay, recorder, record);
    sample->measure = measure_of(replay, record);
    replay->weight += jitscope_measure_weight(sample->measure);
    replay->idle_weight += is_idle(record) ? jitscope_measure_weight(sample->measure) : 0;
    jitscope_recorder_trace(recorder, &event);
}

/* Returns whether the file went on to the end of the stretch. */
static bool give_stretch(struct jitscope_replay *replay, struct jitscope_recorder *recorder) {
    const struct jitscope_replay_input *input = &replay->input;
    struct jitscope_error error;
    struct jitscope_perf_record record;
    for (size_t event, left = JITSCOPE_REPLAY_STRETCH; left > 0;) {
        int result = jitscope_perf_walk_next(replay->walk, &error, &event, &record);
        if (result < 0)
            jitscope_recorder_note(recorder, "The perf.data changed while it was read, and is now %s.",
                                   error.message);
        if (result <= 0)
            return false;
        if (record.kind != JITSCOPE_PERF_SAMPLE)
            continue;
        left--;
        if (input->index.events.items[event].is_chosen)
            give_sample(replay, recorder, &input->file.events.items[event], &record);
    }
    return true;
}

/* ---- Steps ---- */

static void tell_of_idleness(const struct jitscope_replay *replay, struct jitscope_recorder *recorder) {
    jitscope_recorder_trace(recorder,
                            &(struct jitscope_trace_event){.kind = JITSCOPE_TRACE_RENAME, .name = "swapper"});
    jitscope_recorder_note(recorder,
                           "Idle CPUs have %.1f%% of the samples, which count in every total, as in perf.",
                           jitscope_percent(replay->idle_weight, replay->weight));
}

static void give_rest(struct jitscope_replay *replay, struct jitscope_recorder *recorder) {
    const struct jitscope_replay_index *index = &replay->input.index;
    give_side_band_until(replay, recorder, UINT64_MAX);
    if (replay->idle_weight)
        tell_of_idleness(replay, recorder);
    /* Since Linux 6.0, perf ends with each event's part of what the kernel had said was lost. */
    uint64_t lost = JITSCOPE_MAX(index->lost_records, index->chosen.lost_samples);
    if (lost)
        jitscope_recorder_trace(
            recorder, &(struct jitscope_trace_event){.kind = JITSCOPE_TRACE_LOST, .lost_samples = lost});
    jitscope_jit_files_read_maps(&replay->input, recorder);
    jitscope_replay_notes_add(&replay->input, &replay->start, recorder);
}

bool jitscope_replay_step(struct jitscope_replay *replay, struct jitscope_recorder *recorder) {
    const struct jitscope_replay_index *index = &replay->input.index;
    if (replay->stretch < index->watermarks.count) {
        uint64_t watermark = index->watermarks.items[replay->stretch++];
        if (watermark > 0) {
            give_side_band_until(replay, recorder, watermark);
            jitscope_recorder_settle(recorder, watermark - 1);
        }
        if (give_stretch(replay, recorder))
            return true;
    }
    give_rest(replay, recorder);
    return false;
}
