#include "profiler/inspect/reading.h"

#include "base/clock.h"
#include "base/must.h"
#include "profiler/inspect/snapshot.h"
#include "profiler/unwind/history.h"

struct jitscope_reading {
    struct jitscope_unwind_history *history;
    struct jitscope_vm_heap_frame heap_frames[JITSCOPE_MAX_STACK_DEPTH];

    /* Of the present sample. */
    struct jitscope_instance *const *instances;
    size_t instance_count;
    JITSCOPE_ARRAY(struct jitscope_level_frame) found; /* with a reference to each body */
};

struct jitscope_reading *jitscope_reading_create(void) {
    struct jitscope_reading *reading = jitscope_must_allocate(1, sizeof *reading);
    reading->history = jitscope_unwind_history_create();
    return reading;
}

void jitscope_reading_destroy(struct jitscope_reading *reading) {
    if (!reading)
        return;
    jitscope_unwind_history_destroy(reading->history);
    free(reading->found.items);
    free(reading);
}

static bool has_frames_on_stack(const struct jitscope_instance *instance) {
    return instance->stage == JITSCOPE_INSTANCE_OPEN && instance->reader->step;
}

struct jitscope_instance *jitscope_reading_heap_instance(struct jitscope_instance *const *instances,
                                                         size_t count) {
    /* Only one can capture. A VM that seldom needs to gives way, as a JVM does to the Python that it embeds.
     */
    struct jitscope_instance *chosen = NULL;
    for (size_t i = 0; i < count; i++)
        if (instances[i]->stage == JITSCOPE_INSTANCE_OPEN && instances[i]->reader->capture &&
            (!chosen || chosen->reader->needs_capture))
            chosen = instances[i];
    return chosen;
}

static void ask_readers(void *context, const struct jitscope_vm_walk *walk,
                        const struct jitscope_frame_state *frame, struct jitscope_vm_level *level) {
    struct jitscope_reading *reading = context;
    for (size_t i = 0; i < reading->instance_count && !level->frame_count && !level->step; i++)
        if (has_frames_on_stack(reading->instances[i]))
            reading->instances[i]->reader->step(reading->instances[i]->state, walk, frame, level);
    if (level->frame_count && level->keeps_address)
        JITSCOPE_MUST_APPEND(&reading->found, (struct jitscope_level_frame){.level = (uint32_t)walk->depth,
                                                                            .is_address = true});
    for (size_t i = 0; i < level->frame_count; i++) {
        jitscope_vm_body_retain(level->frames[i].body);
        JITSCOPE_MUST_APPEND(&reading->found,
                             (struct jitscope_level_frame){level->frames[i], (uint32_t)walk->depth, false});
    }
}

static bool has_generated_code(const struct jitscope_code_view *view,
                               const struct jitscope_unwound *unwound) {
    for (size_t i = 0; i < unwound->count; i++)
        if (view->locate(view->context, unwound->frames[i].address).origin == JITSCOPE_CODE_GENERATED)
            return true;
    return false;
}

static void name_heap_frames(struct jitscope_reading *reading, const struct jitscope_instance *instance,
                             uint64_t time, struct jitscope_strands *strands) {
    const struct jitscope_trace_capture *capture = &strands->sample->capture;
    struct jitscope_vm_moment moment = jitscope_snapshot_moment(strands->sample);
    moment.time = time;
    strands->heap_reader = instance->reader;
    strands->heap.frames = reading->heap_frames;
    instance->reader->name(instance->state, &moment, capture->words, capture->word_count, &strands->heap);
}

struct jitscope_inspection *jitscope_reading_take(struct jitscope_reading *reading,
                                                  struct jitscope_instance *const *instances, size_t count,
                                                  const struct jitscope_trace_event *event) {
    struct jitscope_strands strands = {.sample = &event->sample};
    const struct jitscope_instance *on_heap = jitscope_reading_heap_instance(instances, count);
    if (on_heap)
        name_heap_frames(reading, on_heap, event->time, &strands);

    struct jitscope_unwind_guide guide = {
        .context = reading, .tid = event->tid, .delay = jitscope_clock_now() - event->time};
    reading->instances = instances;
    reading->instance_count = count;
    for (size_t i = 0; i < count; i++)
        if (has_frames_on_stack(instances[i]))
            guide.step = ask_readers;
    struct jitscope_loaded_code *code = &instances[0]->host->code;
    struct jitscope_code_view view = jitscope_loaded_code_view(code, event->time);
    strands.unwound = jitscope_unwind_history_unwind(
        reading->history, code->serial, event->tid,
        &(struct jitscope_unwind_job){&view, &event->sample, event->time, guide.step ? &guide : NULL});
    strands.view = &view;
    /* By the resolver's turn, a short process and its code may be gone. So a sure answer is kept. */
    bool is_in_doubt = strands.unwound->cut_short || strands.unwound->lacks_unwind_data;
    if (!guide.step && is_in_doubt && has_generated_code(&view, strands.unwound))
        return jitscope_inspection_defer(strands.heap_reader, &strands.heap);

    strands.found = reading->found.items;
    strands.found_count = reading->found.count;
    struct jitscope_inspection *inspection = jitscope_inspection_weave(&strands);
    for (; reading->found.count > 0; reading->found.count--)
        jitscope_vm_body_release(reading->found.items[reading->found.count - 1].frame.body);
    return inspection;
}
