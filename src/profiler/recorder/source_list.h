/* The sources that are at work for one recorder. */
#ifndef JITSCOPE_PROFILER_RECORDER_SOURCE_LIST_H
#define JITSCOPE_PROFILER_RECORDER_SOURCE_LIST_H

#include "base/array.h"
#include "profiler/recorder/source.h"

struct jitscope_source {
    const struct jitscope_source_type *type;
    void *state;
};

struct jitscope_source_list {
    JITSCOPE_ARRAY(struct jitscope_source) list;
};

/* Calls a member of every source that has it. */
#define JITSCOPE_TELL_SOURCES(sources, member, ...)                                                          \
    for (size_t source_index = 0; source_index < (sources)->list.count; source_index++) {                    \
        const struct jitscope_source *source = &(sources)->list.items[source_index];                         \
        if (source->type->member)                                                                            \
            source->type->member(source->state, __VA_ARGS__);                                                \
    }

#endif
