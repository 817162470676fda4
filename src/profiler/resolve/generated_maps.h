/* The generated code of all processes, in two code maps: a function that a JIT reported on its own may lie
 * within an object, and does not replace it. Zero it to start. */
#ifndef JITSCOPE_PROFILER_RESOLVE_GENERATED_MAPS_H
#define JITSCOPE_PROFILER_RESOLVE_GENERATED_MAPS_H

#include "profiler/code/map.h"
#include "profiler/resolve/generated.h"

struct jitscope_generated_maps {
    struct jitscope_code_map functions;
    struct jitscope_code_map objects;
};

void jitscope_generated_maps_free(struct jitscope_generated_maps *maps);

void jitscope_generated_maps_start(struct jitscope_generated_maps *maps, pid_t pid, pid_t parent,
                                   uint64_t time);
void jitscope_generated_maps_exit(struct jitscope_generated_maps *maps, pid_t pid, uint64_t time);

/* These take over `code`. For a move its ranges have the new starts, and for an unload it has none. */
void jitscope_generated_maps_load(struct jitscope_generated_maps *maps, struct jitscope_generated *code);
void jitscope_generated_maps_move(struct jitscope_generated_maps *maps, struct jitscope_generated *code);
void jitscope_generated_maps_unload(struct jitscope_generated_maps *maps, struct jitscope_generated *code);

/* Frees what no sample from `time` on can need, if there is enough of that. */
void jitscope_generated_maps_trim(struct jitscope_generated_maps *maps, uint64_t time);

struct jitscope_generated_place {
    const struct jitscope_generated *code; /* or NULL */
    uint64_t first_address;                /* where the instruction was before any move */
};

/* `map` is one of the two. */
struct jitscope_generated_place jitscope_generated_maps_find(struct jitscope_code_map *map, pid_t pid,
                                                             uint64_t address, uint64_t time);

#endif
