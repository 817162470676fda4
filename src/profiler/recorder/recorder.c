#include "profiler/recorder/recorder.h"

#include <stdarg.h>

#include "base/must.h"
#include "profiler/recorder/tracking.h"
#include "profiler/recorder/waiter.h"

struct jitscope_recorder {
    struct jitscope_writer *writer;
    struct jitscope_queue *queue;
    struct jitscope_waiter waiter;
    struct jitscope_source_list sources;
    struct jitscope_code_events code;
    struct jitscope_tracker tracker;
};

/* ---- For whoever drives it ---- */

static void start_sources(struct jitscope_recorder *recorder,
                          const struct jitscope_source_type *const *types) {
    for (; types && *types; types++) {
        void *state = (*types)->create(recorder);
        if (state)
            JITSCOPE_MUST_APPEND(&recorder->sources.list, (struct jitscope_source){*types, state});
    }
}

int jitscope_recorder_create(int fd, const struct jitscope_recording_start *start,
                             const struct jitscope_source_type *const *sources,
                             struct jitscope_runtimes *runtimes, struct jitscope_error *error,
                             struct jitscope_recorder **recorder_out) {
    struct jitscope_recorder *recorder = jitscope_must_allocate(1, sizeof *recorder);
    int result = jitscope_waiter_open(&recorder->waiter);
    if (result < 0) {
        free(recorder);
        return jitscope_error_set(error, result, "cannot start recording: %s", strerror(-result));
    }
    recorder->writer = jitscope_writer_create(fd, start);
    recorder->queue = jitscope_queue_start(recorder->writer);
    recorder->code = (struct jitscope_code_events){.writer = recorder->writer, .queue = recorder->queue};
    recorder->tracker = (struct jitscope_tracker){.writer = recorder->writer,
                                                  .queue = recorder->queue,
                                                  .code = &recorder->code,
                                                  .sources = &recorder->sources,
                                                  .runtimes = runtimes};
    start_sources(recorder, sources);
    result = jitscope_writer_flush(recorder->writer);
    if (result < 0) {
        jitscope_recorder_finish(recorder, start->time);
        return jitscope_error_set(error, result, "cannot write the recording: %s; free some space or use -o",
                                  strerror(-result));
    }
    *recorder_out = recorder;
    return 0;
}

int jitscope_recorder_finish(struct jitscope_recorder *recorder, uint64_t end) {
    JITSCOPE_TELL_SOURCES(&recorder->sources, poll, end)
    jitscope_tracker_end_processes(&recorder->tracker, end);
    for (size_t i = 0; i < recorder->sources.list.count; i++)
        recorder->sources.list.items[i].type->destroy(recorder->sources.list.items[i].state);
    jitscope_queue_finish(recorder->queue);
    int result = jitscope_writer_finish(recorder->writer, end);

    jitscope_tracker_free(&recorder->tracker);
    jitscope_code_events_free(&recorder->code);
    jitscope_waiter_close(&recorder->waiter);
    free(recorder->sources.list.items);
    free(recorder);
    return result;
}

void jitscope_recorder_prepare(struct jitscope_recorder *recorder, struct jitscope_environment *environment) {
    JITSCOPE_TELL_SOURCES(&recorder->sources, prepare, environment);
}

void jitscope_recorder_inspect(struct jitscope_recorder *recorder, struct jitscope_plans *plans) {
    recorder->tracker.inspector = jitscope_inspector_create(
        recorder->writer, plans, jitscope_runtimes_allow_switches(recorder->tracker.runtimes));
}

void jitscope_recorder_stop_inspecting(struct jitscope_recorder *recorder) {
    jitscope_inspector_destroy(recorder->tracker.inspector);
    recorder->tracker.inspector = NULL;
}

uint64_t jitscope_recorder_wait(struct jitscope_recorder *recorder, uint64_t longest) {
    const struct jitscope_inspector *inspector = recorder->tracker.inspector;
    if (inspector)
        longest = JITSCOPE_MIN(longest, jitscope_inspector_patience(inspector, recorder->waiter.woken));
    return jitscope_waiter_wait(&recorder->waiter, longest);
}

void jitscope_recorder_trace(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event) {
    /* The sources may have something to look at now. */
    recorder->waiter.was_cut_short &= event->kind == JITSCOPE_TRACE_SAMPLE;
    jitscope_tracker_take(&recorder->tracker, event);
}

void jitscope_recorder_add_usage(struct jitscope_recorder *recorder, struct jitscope_usage usage) {
    jitscope_writer_usage(recorder->writer, usage);
}

void jitscope_recorder_advance(struct jitscope_recorder *recorder, uint64_t time) {
    if (recorder->tracker.inspector)
        jitscope_inspector_advance(recorder->tracker.inspector, time);
    if (recorder->waiter.was_cut_short)
        return;
    JITSCOPE_TELL_SOURCES(&recorder->sources, poll, time)
    jitscope_queue_advance(recorder->queue, time);
}

void jitscope_recorder_settle(struct jitscope_recorder *recorder, uint64_t time) {
    jitscope_queue_settle(recorder->queue, time);
}

uint64_t jitscope_recorder_add_kernel(struct jitscope_recorder *recorder, const char *name,
                                      const char *module) {
    return jitscope_writer_kernel_function(recorder->writer, name, module);
}

void jitscope_recorder_name_process(struct jitscope_recorder *recorder, pid_t pid, const char *name) {
    jitscope_writer_thread(recorder->writer, pid, pid, name);
}

struct jitscope_known_threads jitscope_recorder_list_threads(const struct jitscope_recorder *recorder) {
    return jitscope_tracker_list_threads(&recorder->tracker);
}

/* ---- For the sources ---- */

void jitscope_recorder_watch(struct jitscope_recorder *recorder, int fd) {
    jitscope_waiter_watch(&recorder->waiter, fd);
}

struct jitscope_readiness jitscope_recorder_readiness(const struct jitscope_recorder *recorder) {
    return recorder->waiter.readiness;
}

const struct jitscope_process *jitscope_recorder_find_process(struct jitscope_recorder *recorder, pid_t pid) {
    return jitscope_tracker_find_process(&recorder->tracker, pid);
}

void jitscope_recorder_note(struct jitscope_recorder *recorder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sentence = jitscope_must_vformat(format, arguments);
    va_end(arguments);
    jitscope_writer_note(recorder->writer, sentence);
    free(sentence);
}

uint64_t jitscope_recorder_load_code(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                     const struct jitscope_code *code,
                                     const struct jitscope_compiler_info *info) {
    return jitscope_code_events_load_code(&recorder->code, stamp, code, info);
}

void jitscope_recorder_move_code(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                 uint64_t id, const uint64_t *addresses, size_t count) {
    jitscope_code_events_move_code(&recorder->code, stamp, id, addresses, count);
}

/* The resolver forgets all code at an exec, so a report must not seem to have come before the latest. */
static struct jitscope_stamp within_process(struct jitscope_recorder *recorder, struct jitscope_stamp stamp) {
    const struct jitscope_process *process = jitscope_recorder_find_process(recorder, stamp.pid);
    if (process && stamp.time >= process->started)
        stamp.uncertainty = JITSCOPE_MIN(stamp.uncertainty, stamp.time - process->started);
    return stamp;
}

uint64_t jitscope_recorder_load_object(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                       const char *name, const struct jitscope_object *object) {
    struct jitscope_error error;
    struct jitscope_stamp bounded = within_process(recorder, *stamp);
    uint64_t id = jitscope_code_events_load_object(&recorder->code, &bounded, name, object, &error);
    if (id == 0)
        jitscope_recorder_note(
            recorder, "An object that came by way of %s was refused (%s), so its code may be unnamed.",
            jitscope_route_name(stamp->route), error.message);
    return id;
}

void jitscope_recorder_unload(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                              uint64_t id) {
    jitscope_code_events_unload(&recorder->code, stamp, id);
}
