/* Writes the code that sources report, and passes on to the resolver what it needs for unwinding. */
#ifndef JITSCOPE_PROFILER_RECORDER_CODE_EVENTS_H
#define JITSCOPE_PROFILER_RECORDER_CODE_EVENTS_H

#include "profiler/resolve/objects.h"
#include "profiler/resolve/queue.h"
#include "profiler/store/writer.h"

/* Set the pointers, which are borrowed, and zero the rest. */
struct jitscope_code_events {
    struct jitscope_writer *writer;
    struct jitscope_queue *queue;

    struct jitscope_objects objects;
    unsigned routes_with_unwind_data; /* a bit for each */
};

void jitscope_code_events_free(struct jitscope_code_events *events);

/* These four are as their namesakes in source.h. A refused object gives 0 and fills in `error`. */
uint64_t jitscope_code_events_load_code(struct jitscope_code_events *events,
                                        const struct jitscope_stamp *stamp, const struct jitscope_code *code,
                                        const struct jitscope_compiler_info *info);
void jitscope_code_events_move_code(struct jitscope_code_events *events, const struct jitscope_stamp *stamp,
                                    uint64_t id, const uint64_t *addresses, size_t count);
uint64_t jitscope_code_events_load_object(struct jitscope_code_events *events,
                                          const struct jitscope_stamp *stamp, const char *name,
                                          const struct jitscope_object *object, struct jitscope_error *error);
void jitscope_code_events_unload(struct jitscope_code_events *events, const struct jitscope_stamp *stamp,
                                 uint64_t id);

/* At an exec or an exit. */
void jitscope_code_events_forget_process(struct jitscope_code_events *events, pid_t pid);

#endif
