#include "profiler/sources/sources.h"

extern const struct jitscope_source_type jitscope_channel_source;
extern const struct jitscope_source_type jitscope_eventpipe_source;
extern const struct jitscope_source_type jitscope_gdb_source;
extern const struct jitscope_source_type jitscope_jitdump_source;
extern const struct jitscope_source_type jitscope_perfmap_source;

/* The perf map's is first, since it reads the clock for its lines. */
#define PASSIVE_SOURCES                                                                                      \
    &jitscope_perfmap_source, &jitscope_jitdump_source, &jitscope_channel_source, &jitscope_gdb_source

const struct jitscope_source_type *const jitscope_source_types[] = {PASSIVE_SOURCES,
                                                                    &jitscope_eventpipe_source, NULL};
const struct jitscope_source_type *const jitscope_passive_source_types[] = {PASSIVE_SOURCES, NULL};
