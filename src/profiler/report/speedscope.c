/* speedscope's format: one sampled profile for each thread, in the order of time. */
#include <inttypes.h>

#include "profiler/report/describe.h"
#include "profiler/report/numbering.h"
#include "profiler/report/timeline.h"
#include "profiler/report/views.h"

/* Samples in a row with the same stack. */
struct run {
    uint32_t node;
    uint64_t weight;
};

typedef JITSCOPE_ARRAY(struct run) run_list;

struct exporter {
    const struct jitscope_recording *recording;
    struct jitscope_timeline timeline;
    struct jitscope_table numbers; /* each function's place among the frames, from 1 */
};

static run_list *runs_by_thread(const struct exporter *exporter) {
    run_list *lists = jitscope_must_allocate(exporter->recording->threads.count, sizeof *lists);
    for (size_t i = 0; i < exporter->timeline.samples.count; i++) {
        const struct jitscope_timed_sample *sample = &exporter->timeline.samples.items[i];
        run_list *runs = &lists[sample->thread];
        if (!runs->count || runs->items[runs->count - 1].node != sample->node)
            JITSCOPE_MUST_APPEND(runs, (struct run){sample->node, 0});
        runs->items[runs->count - 1].weight += sample->weight;
    }
    return lists;
}

static void add_frame(struct exporter *exporter, json_t *frames, uint32_t index) {
    if (jitscope_number_of(&exporter->numbers, index) <= json_array_size(frames))
        return;
    const struct jitscope_function *function = jitscope_function_at(exporter->recording, index);
    json_t *frame = json_object();
    jitscope_json_set(frame, "name", jitscope_json_text(function->name));
    jitscope_json_set(frame, "file", jitscope_json_text(*function->file ? function->file : function->module));
    if (function->line)
        jitscope_json_set_count(frame, "line", function->line);
    if (function->column)
        jitscope_json_set_count(frame, "col", function->column);
    jitscope_json_append(frames, frame);
}

/* Lists the functions that have samples. */
static json_t *frames_json(struct exporter *exporter) {
    json_t *frames = json_array();
    const struct jitscope_stack_tree *stacks = &exporter->timeline.stacks;
    for (size_t i = 0; i < stacks->items.count; i++) {
        struct jitscope_frames within = jitscope_frames_at(exporter->recording, stacks->items.items[i]);
        for (uint32_t level = 0; level < within.count; level++)
            add_frame(exporter, frames, within.items[level].function);
    }
    return frames;
}

static json_t *stack_json(const struct exporter *exporter, uint32_t node) {
    json_t *stack = json_array();
    uint32_t sites[JITSCOPE_MAX_SAMPLE_ITEMS];
    for (size_t i = jitscope_stack_tree_read(&exporter->timeline.stacks, node, sites); i-- > 0;) {
        struct jitscope_frames within = jitscope_frames_at(exporter->recording, sites[i]);
        for (uint32_t level = 0; level < within.count; level++) {
            uint64_t number = jitscope_table_get(&exporter->numbers, within.items[level].function);
            jitscope_json_append(stack, json_integer((json_int_t)number - 1));
        }
    }
    return stack;
}

/* In seconds, or in samples where they do not measure time. */
static double amount_of(const struct jitscope_recording *recording, uint64_t weight) {
    return jitscope_recording_is_timed(recording) ? jitscope_recording_seconds(recording, weight)
                                                  : jitscope_recording_samples(recording, weight);
}

static void write_thread(const struct jitscope_view *view, const struct exporter *exporter,
                         const struct jitscope_thread *thread, const run_list *runs) {
    const struct jitscope_recording *recording = view->selection->recording;
    json_t *weights = json_array();
    uint64_t total = 0;
    for (size_t i = 0; i < runs->count; i++) {
        jitscope_json_append(weights, json_real(amount_of(recording, runs->items[i].weight)));
        total += runs->items[i].weight;
    }
    char *name = jitscope_must_format("%s (%" PRIu32 ")", thread->name, thread->tid);
    json_t *head = json_pack("{s:s,s:o,s:s,s:i,s:f,s:o}", "type", "sampled", "name", jitscope_json_text(name),
                             "unit", jitscope_recording_is_timed(recording) ? "seconds" : "none",
                             "startValue", 0, "endValue", amount_of(recording, total), "weights", weights);
    free(name);
    struct jitscope_json_list samples = jitscope_json_list_begin(view->stream, head, "samples");
    for (size_t i = 0; i < runs->count; i++)
        jitscope_json_list_add(&samples, stack_json(exporter, runs->items[i].node));
    jitscope_json_list_end(&samples);
}

void jitscope_view_speedscope(const struct jitscope_view *view) {
    const struct jitscope_recording *recording = view->selection->recording;
    struct exporter exporter = {.recording = recording, .timeline = jitscope_timeline_make(view->selection)};
    json_t *head =
        json_pack("{s:s,s:s,s:o,s:{s:o}}", "$schema", "https://www.speedscope.app/file-format-schema.json",
                  "exporter", "jitscope@" JITSCOPE_VERSION_TEXT, "name",
                  jitscope_json_text(recording->command), "shared", "frames", frames_json(&exporter));
    struct jitscope_json_list profiles = jitscope_json_list_begin(view->stream, head, "profiles");
    run_list *runs = runs_by_thread(&exporter);
    jitscope_rows threads = jitscope_tally(view->selection, JITSCOPE_BY_THREAD);
    jitscope_rows_sort(&threads, false);
    for (size_t i = 0; i < threads.count; i++) {
        uint32_t thread = threads.items[i].subject;
        jitscope_json_list_next(&profiles);
        write_thread(view, &exporter, &recording->threads.items[thread], &runs[thread]);
    }
    jitscope_json_list_end(&profiles);
    for (size_t i = 0; i < recording->threads.count; i++)
        free(runs[i].items);
    free(runs);
    free(threads.items);
    jitscope_table_free(&exporter.numbers);
    jitscope_timeline_free(&exporter.timeline);
}
