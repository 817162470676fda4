#include "profiler/recorder/code_events.h"

#include "profiler/resolve/generated.h"

void jitscope_code_events_free(struct jitscope_code_events *events) {
    jitscope_objects_free(&events->objects);
}

/* Until a route has carried unwind data, none of its functions can replace, move or end any. */
static bool concerns_resolver(const struct jitscope_code_events *events, const struct jitscope_stamp *stamp) {
    return events->routes_with_unwind_data & 1U << stamp->route;
}

uint64_t jitscope_code_events_load_code(struct jitscope_code_events *events,
                                        const struct jitscope_stamp *stamp, const struct jitscope_code *code,
                                        const struct jitscope_compiler_info *info) {
    uint64_t id =
        jitscope_writer_code(events->writer, stamp, code, &(struct jitscope_code_extras){.info = info});
    if (code->eh_frame_size > 0)
        events->routes_with_unwind_data |= 1U << stamp->route;
    if (concerns_resolver(events, stamp))
        jitscope_queue_add_code(events->queue, JITSCOPE_QUEUE_LOAD, stamp,
                                jitscope_generated_from_code(id, code));
    return id;
}

void jitscope_code_events_move_code(struct jitscope_code_events *events, const struct jitscope_stamp *stamp,
                                    uint64_t id, const uint64_t *addresses, size_t count) {
    jitscope_writer_move(events->writer, stamp, id, addresses, count);
    if (!concerns_resolver(events, stamp))
        return;
    struct jitscope_generated *place = jitscope_generated_create(id, count);
    for (size_t i = 0; i < count; i++)
        place->ranges[i].address = addresses[i];
    jitscope_queue_add_code(events->queue, JITSCOPE_QUEUE_MOVE, stamp, place);
}

uint64_t jitscope_code_events_load_object(struct jitscope_code_events *events,
                                          const struct jitscope_stamp *stamp, const char *name,
                                          const struct jitscope_object *object,
                                          struct jitscope_error *error) {
    return jitscope_objects_load(&events->objects, events->writer, events->queue, stamp, name, object, error);
}

void jitscope_code_events_unload(struct jitscope_code_events *events, const struct jitscope_stamp *stamp,
                                 uint64_t id) {
    if (id == 0 || jitscope_objects_unload(&events->objects, events->writer, events->queue, stamp, id))
        return;
    jitscope_writer_unload(events->writer, stamp, id);
    if (concerns_resolver(events, stamp))
        jitscope_queue_add_code(events->queue, JITSCOPE_QUEUE_UNLOAD, stamp,
                                jitscope_generated_create(id, 0));
}

void jitscope_code_events_forget_process(struct jitscope_code_events *events, pid_t pid) {
    jitscope_objects_forget(&events->objects, pid);
}
