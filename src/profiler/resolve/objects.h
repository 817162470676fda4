/* The objects that JITs have handed over, as the recorder's thread knows them: enough to tell that one has
 * come before by another route. Zero it to start. */
#ifndef JITSCOPE_PROFILER_RESOLVE_OBJECTS_H
#define JITSCOPE_PROFILER_RESOLVE_OBJECTS_H

#include <jitscope/object.h>

#include "base/error.h"
#include "base/table.h"
#include "profiler/resolve/queue.h"

struct jitscope_objects {
    struct jitscope_table by_id;
    struct jitscope_table by_identity; /* only those that are loaded */
};

void jitscope_objects_free(struct jitscope_objects *objects);

/* Records an object and sends it to the resolver. Returns its id, or 0 if it is refused. */
uint64_t jitscope_objects_load(struct jitscope_objects *objects, struct jitscope_writer *writer,
                               struct jitscope_queue *queue, const struct jitscope_stamp *stamp,
                               const char *name, const struct jitscope_object *object,
                               struct jitscope_error *error);

/* Records an object's end, unless another route has reported it. Fails if the id is not an object's. */
bool jitscope_objects_unload(struct jitscope_objects *objects, struct jitscope_writer *writer,
                             struct jitscope_queue *queue, const struct jitscope_stamp *stamp, uint64_t id);

/* After an exit or an exec. */
void jitscope_objects_forget(struct jitscope_objects *objects, pid_t pid);

#endif
