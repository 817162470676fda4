/* The code of one process, from its fork or exec on, as of the item that the resolver has reached. */
#ifndef JITSCOPE_PROFILER_RESOLVE_RUNNING_PROGRAM_H
#define JITSCOPE_PROFILER_RESOLVE_RUNNING_PROGRAM_H

#include "profiler/resolve/generated_maps.h"
#include "profiler/symbols/loaded_code.h"

struct jitscope_running_program {
    struct jitscope_writer *writer;
    uint64_t started;
    bool writes_jitdump;
    struct jitscope_loaded_code loaded;
    struct jitscope_code_view loaded_view;
    struct jitscope_generated_maps *generated; /* shared by all programs */
};

/* For a sample taken at `time`. */
struct jitscope_code_view jitscope_running_program_view(struct jitscope_running_program *program,
                                                        uint64_t time);

/* For the time of the latest view. Also writes the function, if it is in a binary or an object and has not
 * been written yet. */
struct jitscope_raw_frame jitscope_running_program_frame(struct jitscope_running_program *program,
                                                         uint64_t address, bool sampled);

#endif
