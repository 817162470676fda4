/* Generated code of one process, by address and by id. NULL is the empty set.
 *
 * A forked child shares its parent's set until either changes it, which most children never do.
 */
#ifndef JITSCOPE_PROFILER_RESOLVE_GENERATED_SET_H
#define JITSCOPE_PROFILER_RESOLVE_GENERATED_SET_H

#include "profiler/resolve/generated.h"

struct jitscope_generated_set;

struct jitscope_generated_set *jitscope_generated_set_share(struct jitscope_generated_set *set);
void jitscope_generated_set_release(struct jitscope_generated_set *set);

/* Takes a reference of its own, and removes whatever the code overlaps or has its id. */
void jitscope_generated_set_add(struct jitscope_generated_set **set, struct jitscope_generated *code);
void jitscope_generated_set_remove(struct jitscope_generated_set **set, uint64_t id);

/* These give NULL if there is none. */
struct jitscope_generated *jitscope_generated_set_get(const struct jitscope_generated_set *set, uint64_t id);
struct jitscope_generated *jitscope_generated_set_find(struct jitscope_generated_set *set, uint64_t address);
struct jitscope_generated *jitscope_generated_set_overlap(const struct jitscope_generated_set *set,
                                                          struct jitscope_interval span);

#endif
