/* Naming the addresses that call and vtable sites saw, across all the modules of one raw file. */
#ifndef JITSCOPE_PGO_PROFILE_TARGETS_H
#define JITSCOPE_PGO_PROFILE_TARGETS_H

#include "pgo/profile/layout.h"

/* One module's addresses in this run. Zero it to start. */
struct jitscope_module_targets {
    const struct jitscope_function_map *shared; /* its layout's, or NULL if it needs its own */
    uint64_t slide;
    struct jitscope_function_map own;
    JITSCOPE_ARRAY(struct jitscope_profraw_vtable) vtables; /* by address */
    struct jitscope_address_span span;
    bool isolated; /* it overlaps another module, so the file holds more than one process */
};

/* The modules that can name each other's addresses, by address. Zero it to start, and free its `items`. */
typedef JITSCOPE_ARRAY(struct jitscope_module_targets *) jitscope_neighbours;

/* Returns 0 or -ENOMEM. */
int jitscope_module_targets_init(struct jitscope_module_targets *targets,
                                 const struct jitscope_profraw_module *module,
                                 const struct jitscope_module_layout *layout, struct jitscope_slide slide);
void jitscope_module_targets_free(struct jitscope_module_targets *targets);

static inline const struct jitscope_function_map *
jitscope_targets_functions(const struct jitscope_module_targets *targets) {
    return targets->shared ? targets->shared : &targets->own;
}

/* Sorts a list of all the file's modules, and removes those that overlap or have no addresses. */
void jitscope_neighbours_settle(jitscope_neighbours *neighbours);

/* Returns the hash of the name of a function or a vtable, or 0. */
uint64_t jitscope_targets_name(const struct jitscope_module_targets *caller,
                               const jitscope_neighbours *neighbours, unsigned kind, uint64_t address);

#endif
