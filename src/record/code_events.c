/* What the sources hand to the recorder. */
#include <stdarg.h>
#include <stdio.h>

#include "base/must.h"
#include "record/recorder_state.h"
#include "record/resolve/generated.h"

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
static struct jitscope_occasion within_process(struct jitscope_recorder *recorder,
                                               struct jitscope_occasion occasion) {
    const struct jitscope_process *process = jitscope_recorder_find_process(recorder, occasion.pid);
    if (process && occasion.time >= process->started)
        occasion.uncertainty = JITSCOPE_MIN(occasion.uncertainty, occasion.time - process->started);
    return occasion;
}

/* Until a route has carried unwind data, none of its functions can replace, move or end any. */
static bool concerns_resolver(const struct jitscope_recorder *recorder,
                              const struct jitscope_occasion *occasion) {
    return recorder->routes_with_unwind_data & 1U << occasion->route;
}

uint64_t jitscope_recorder_load_code(struct jitscope_recorder *recorder,
                                     const struct jitscope_occasion *occasion,
                                     const struct jitscope_code *code) {
    uint64_t id = jitscope_writer_code(recorder->writer, occasion, code, 0);
    if (code->eh_frame_size > 0)
        recorder->routes_with_unwind_data |= 1U << occasion->route;
    if (concerns_resolver(recorder, occasion))
        jitscope_queue_add_code(recorder->queue, JITSCOPE_QUEUE_LOAD, occasion,
                                jitscope_generated_from_code(id, occasion->route, code));
    return id;
}

void jitscope_recorder_move_code(struct jitscope_recorder *recorder, const struct jitscope_occasion *occasion,
                                 uint64_t id, const uint64_t *addresses, size_t count) {
    jitscope_writer_move(recorder->writer, occasion, id, addresses, count);
    if (!concerns_resolver(recorder, occasion))
        return;
    struct jitscope_generated *place = jitscope_generated_create(id, occasion->route, count);
    for (size_t i = 0; i < count; i++)
        place->ranges[i].span.start = addresses[i];
    jitscope_queue_add_code(recorder->queue, JITSCOPE_QUEUE_MOVE, occasion, place);
}

uint64_t jitscope_recorder_load_object(struct jitscope_recorder *recorder,
                                       const struct jitscope_occasion *occasion, const char *name,
                                       const struct jitscope_object *object) {
    struct jitscope_error error;
    struct jitscope_occasion bounded = within_process(recorder, *occasion);
    uint64_t id = jitscope_objects_load(&recorder->objects, recorder->writer, recorder->queue, &bounded, name,
                                        object, &error);
    if (id == 0)
        jitscope_recorder_note(
            recorder, "An object that came by way of %s was refused (%s), so its code may be unnamed.",
            jitscope_route_name(occasion->route), error.message);
    return id;
}

void jitscope_recorder_unload(struct jitscope_recorder *recorder, const struct jitscope_occasion *occasion,
                              uint64_t id) {
    if (id == 0 ||
        jitscope_objects_unload(&recorder->objects, recorder->writer, recorder->queue, occasion, id))
        return;
    jitscope_writer_unload(recorder->writer, occasion, id);
    if (concerns_resolver(recorder, occasion))
        jitscope_queue_add_code(recorder->queue, JITSCOPE_QUEUE_UNLOAD, occasion,
                                jitscope_generated_create(id, occasion->route, 0));
}
