/* Merges reports that describe one compilation.
 *
 * Duplicates come by different routes, as when a JIT writes both a perf map and a jitdump. They start at one
 * address of one space, and agree in name or, failing that, in size and time. The richer stays, with the
 * better of their two times.
 *
 * Amendments come through libjitscope. Intel's and OProfile's interfaces describe a function bit by bit, so
 * their collectors report it again each time that they learn more. A late report that takes the place of one
 * with the same name and ranges amends it, and holds from the earlier one's time. */
#ifndef JITSCOPE_PROFILER_CODE_DUPLICATES_H
#define JITSCOPE_PROFILER_CODE_DUPLICATES_H

#include "profiler/code/entries.h"

/* For the space's placements from `first_new` on, which are compared with all of its others. */
void jitscope_duplicates_merge(struct jitscope_code_map *map, struct jitscope_space *space,
                               uint32_t first_new);

/* Frees what finds the placements at one address. The next merge works it out again. */
void jitscope_duplicates_unlink(struct jitscope_space *space);

#endif
