/* speedscope's format: one sampled profile for each thread, in the order of time. */
#include <inttypes.h>

#include "profiler/report/describe.h"
#include "profiler/report/numbering.h"
#include "profiler/report/views.h"

/* Samples in a row with the same stack. */
struct run {
    uint32_t node;
    uint64_t weight;
};

typedef JITSCOPE_ARRAY(struct run) run_list;

static run_list *runs_by_thread(const struct jitscope_selection *selection) {
    const struct jitscope_recording *recording = selection->recording;
    run_list *lists = jitscope_must_allocate(recording->threads.count, sizeof *lists);
    for (size_t i = 0; i < recording->samples.count; i++) {
        const struct jitscope_sample *sample = &recording->samples.items[i];
        uint32_t node = jitscope_selection_node_of(selection, sample);
        run_list *runs = &lists[sample->thread];
        if (node == JITSCOPE_NONE)
            continue;
        if (!runs->count || runs->items[runs->count - 1].node != node)
            JITSCOPE_MUST_APPEND(runs, (struct run){node, 0});
        runs->items[runs->count - 1].weight += sample->weight;
    }
    return lists;
}

/* Lists the functions that have samples, and fills `numbers` with their places, counted from 1. */
static json_t *frames_json(const struct jitscope_selection *selection, struct jitscope_table *numbers) {
    json_t *frames = json_array();
    for (uint32_t node = 0; node < selection->node_count; node++) {
        uint32_t index = jitscope_selection_function_of(selection, node);
        if (jitscope_number_of(numbers, index) <= json_array_size(frames))
            continue;
        const struct jitscope_function *function = jitscope_function_at(selection->recording, index);
        json_t *frame = json_object();
        jitscope_json_set(frame, "name", jitscope_json_text(function->name));
        jitscope_json_set(frame, "file",
                          jitscope_json_text(*function->file ? function->file : function->module));
        if (function->line)
            jitscope_json_set_count(frame, "line", function->line);
        jitscope_json_append(frames, frame);
    }
    return frames;
}

static json_t *stack_json(const struct jitscope_selection *selection, const struct jitscope_table *numbers,
                          uint32_t leaf) {
    json_t *stack = json_array();
    for (uint32_t node = leaf; node != JITSCOPE_NONE; node = selection->nodes[node].parent) {
        uint64_t number = jitscope_table_get(numbers, jitscope_selection_function_of(selection, node));
        jitscope_must_succeed(json_array_insert_new(stack, 0, json_integer((json_int_t)number - 1)));
    }
    return stack;
}

/* In seconds, or in samples where they do not measure CPU time. */
static double amount_of(const struct jitscope_recording *recording, uint64_t weight) {
    return recording->frequency > 0 ? jitscope_cpu_seconds(recording, weight)
                                    : jitscope_recording_samples(recording, weight);
}

static void write_thread(const struct jitscope_view *view, const struct jitscope_table *numbers,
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
                             "unit", recording->frequency > 0 ? "seconds" : "none", "startValue", 0,
                             "endValue", amount_of(recording, total), "weights", weights);
    free(name);
    struct jitscope_json_list samples = jitscope_json_list_begin(view->stream, head, "samples");
    for (size_t i = 0; i < runs->count; i++)
        jitscope_json_list_add(&samples, stack_json(view->selection, numbers, runs->items[i].node));
    jitscope_json_list_end(&samples);
}

void jitscope_view_speedscope(const struct jitscope_view *view) {
    const struct jitscope_recording *recording = view->selection->recording;
    struct jitscope_table numbers = {0};
    json_t *head = json_pack(
        "{s:s,s:s,s:o,s:{s:o}}", "$schema", "https://www.speedscope.app/file-format-schema.json", "exporter",
        "jitscope@" JITSCOPE_VERSION_TEXT, "name", jitscope_json_text(recording->command), "shared", "frames",
        frames_json(view->selection, &numbers));
    struct jitscope_json_list profiles = jitscope_json_list_begin(view->stream, head, "profiles");
    run_list *runs = runs_by_thread(view->selection);
    jitscope_rows threads = jitscope_tally(view->selection, JITSCOPE_BY_THREAD);
    jitscope_rows_sort(&threads, false);
    for (size_t i = 0; i < threads.count; i++) {
        uint32_t thread = threads.items[i].subject;
        jitscope_json_list_next(&profiles);
        write_thread(view, &numbers, &recording->threads.items[thread], &runs[thread]);
    }
    jitscope_json_list_end(&profiles);
    for (size_t i = 0; i < recording->threads.count; i++)
        free(runs[i].items);
    free(runs);
    free(threads.items);
    jitscope_table_free(&numbers);
}
