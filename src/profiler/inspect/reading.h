/* Unwinds one sample with the help of its process's VMs. */
#ifndef JITSCOPE_PROFILER_INSPECT_READING_H
#define JITSCOPE_PROFILER_INSPECT_READING_H

#include "profiler/inspect/inspection.h"
#include "profiler/inspect/instance.h"

struct jitscope_reading;

struct jitscope_reading *jitscope_reading_create(void);
void jitscope_reading_destroy(struct jitscope_reading *reading);

/* `instances` are those of the sample's process, of which at least one is open. */
struct jitscope_inspection *jitscope_reading_take(struct jitscope_reading *reading,
                                                  struct jitscope_instance *const *instances, size_t count,
                                                  const struct jitscope_trace_event *event);

/* The one that captures, among those that are open and keep frames on the heap; or NULL. */
struct jitscope_instance *jitscope_reading_heap_instance(struct jitscope_instance *const *instances,
                                                         size_t count);

#endif
