/* What the sources hand to the recorder. */
#include <stdarg.h>
#include <stdio.h>

#include "base/must.h"
#include "profiler/recorder/recorder_state.h"
#include "profiler/resolve/generated.h"

void jitscope_recorder_note(struct jitscope_recorder *recorder, const char *format, ...) {
    char *sentence;
    va_list arguments;
    va_start(arguments, format);
    jitscope_must_succeed(vasprintf(&sentence, format, arguments));
    va_end(arguments);
    jitscope_writer_note(recorder->writer, sentence);
    free(sentence);
}

/* The resolver forgets all code at an exec, so a report must not seem to have come before the latest. */
static struct jitscope_stamp within_process(struct jitscope_recorder *recorder, struct jitscope_stamp stamp) {
    const struct jitscope_process *process = jitscope_recorder_find_process(recorder, stamp.pid);
    if (process && stamp.time >= process->started)
        stamp.uncertainty = JITSCOPE_MIN(stamp.uncertainty, stamp.time - process->started);
    return stamp;
}

/* Until a route has carried unwind data, none of its functions can replace, move or end any. */
static bool concerns_resolver(const struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp) {
    return recorder->routes_with_unwind_data & 1U << stamp->route;
}

uint64_t jitscope_recorder_load_code(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                     const struct jitscope_code *code) {
    uint64_t id = jitscope_writer_code(recorder->writer, stamp, code, 0);
    if (code->eh_frame_size > 0)
        recorder->routes_with_unwind_data |= 1U << stamp->route;
    if (concerns_resolver(recorder, stamp))
        jitscope_queue_add_code(recorder->queue, JITSCOPE_QUEUE_LOAD, stamp,
                                jitscope_generated_from_code(id, stamp->route, code));
    return id;
}

void jitscope_recorder_move_code(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                 uint64_t id, const uint64_t *addresses, size_t count) {
    jitscope_writer_move(recorder->writer, stamp, id, addresses, count);
    if (!concerns_resolver(recorder, stamp))
        return;
    struct jitscope_generated *place = jitscope_generated_create(id, stamp->route, count);
    for (size_t i = 0; i < count; i++)
        place->ranges[i].span.start = addresses[i];
    jitscope_queue_add_code(recorder->queue, JITSCOPE_QUEUE_MOVE, stamp, place);
}

uint64_t jitscope_recorder_load_object(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                       const char *name, const struct jitscope_object *object) {
    struct jitscope_error error;
    struct jitscope_stamp bounded = within_process(recorder, *stamp);
    uint64_t id = jitscope_objects_load(&recorder->objects, recorder->writer, recorder->queue, &bounded, name,
                                        object, &error);
    if (id == 0)
        jitscope_recorder_note(
            recorder, "An object that came by way of %s was refused (%s), so its code may be unnamed.",
            jitscope_route_name(stamp->route), error.message);
    return id;
}

void jitscope_recorder_unload(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                              uint64_t id) {
    if (id == 0 || jitscope_objects_unload(&recorder->objects, recorder->writer, recorder->queue, stamp, id))
        return;
    jitscope_writer_unload(recorder->writer, stamp, id);
    if (concerns_resolver(recorder, stamp))
        jitscope_queue_add_code(recorder->queue, JITSCOPE_QUEUE_UNLOAD, stamp,
                                jitscope_generated_create(id, stamp->route, 0));
}
