/* The code of one process, from its fork or exec on, as of the item that the resolver has reached. */
#ifndef JITSCOPE_PROFILER_RESOLVE_RUNNING_PROGRAM_H
#define JITSCOPE_PROFILER_RESOLVE_RUNNING_PROGRAM_H

#include "profiler/model/code_view.h"
#include "profiler/resolve/generated_maps.h"
#include "profiler/symbols/copied_text.h"
#include "profiler/symbols/space.h"

struct jitscope_running_program {
    struct jitscope_writer *writer;
    uint64_t serial; /* no other program of the recording has it */
    uint64_t started;
    bool writes_jitdump;
    struct jitscope_address_space space;
    struct jitscope_copied_text copied_text;
    struct jitscope_generated_maps *generated; /* shared by all programs */
    struct jitscope_memory memory;
};

void jitscope_running_program_inherit(struct jitscope_running_program *child,
                                      const struct jitscope_running_program *parent);
void jitscope_running_program_deinit(struct jitscope_running_program *program);

/* Takes over the region's reference. */
void jitscope_running_program_map(struct jitscope_running_program *program, struct jitscope_region region);

/* For a sample taken at `time`. */
struct jitscope_code_view jitscope_running_program_view(struct jitscope_running_program *program,
                                                        uint64_t time);

/* Also writes the function, if it is in a binary or an object and has not been written yet. */
struct jitscope_raw_frame jitscope_running_program_frame(struct jitscope_running_program *program,
                                                         uint64_t address, bool sampled);

#endif
