#include "profiler/sources/sources.h"

extern const struct jitscope_source_type jitscope_channel_source;
extern const struct jitscope_source_type jitscope_gdb_source;
extern const struct jitscope_source_type jitscope_jitdump_source;
extern const struct jitscope_source_type jitscope_perfmap_source;

const struct jitscope_source_type *const jitscope_source_types[] = {
    &jitscope_perfmap_source, /* first, since it reads the clock for its lines */
    &jitscope_jitdump_source, &jitscope_channel_source, &jitscope_gdb_source, NULL,
};
