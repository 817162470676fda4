/* The code of one process, from its fork or exec on, as of the item that the resolver has reached. */
#ifndef JITSCOPE_PROFILER_RESOLVE_PROGRAM_H
#define JITSCOPE_PROFILER_RESOLVE_PROGRAM_H

#include "profiler/model/code_view.h"
#include "profiler/resolve/generated_set.h"
#include "profiler/symbols/copied_text.h"
#include "profiler/symbols/space.h"

struct jitscope_program {
    struct jitscope_writer *writer;
    uint64_t serial; /* no other program of the recording has it */
    uint64_t started;
    bool writes_jitdump;
    struct jitscope_address_space space;
    struct jitscope_copied_text copied_text;
    struct jitscope_generated_set *objects;
    struct jitscope_generated_set *functions; /* those with unwind data */
    struct jitscope_memory memory;
};

void jitscope_program_inherit(struct jitscope_program *child, const struct jitscope_program *parent);
void jitscope_program_deinit(struct jitscope_program *program);

/* Takes over the region's reference. */
void jitscope_program_map(struct jitscope_program *program, struct jitscope_region region);

/* These borrow `code`. */
void jitscope_program_load(struct jitscope_program *program, struct jitscope_generated *code);
void jitscope_program_move(struct jitscope_program *program, const struct jitscope_generated *code);
void jitscope_program_unload(struct jitscope_program *program, uint64_t id);

/* For a sample taken at `time`. */
struct jitscope_code_view jitscope_program_view(struct jitscope_program *program, uint64_t time);

/* Also writes the function, if it is in a binary or an object and has not been written yet. */
struct jitscope_raw_frame jitscope_program_frame(struct jitscope_program *program, uint64_t address,
                                                 bool sampled);

#endif
