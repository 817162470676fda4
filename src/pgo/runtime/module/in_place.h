/* Adding a run to a mapped profile, without writing its records and names again.
 *
 * The file is a whole profile after every instruction. The new counters go to its spare set, and one write of
 * the header then puts that set in force. The counts of values are raised last, so a process that is killed
 * just then leaves its counters without some of its values. The file keeps its own addresses.
 */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_IN_PLACE_H
#define JITSCOPE_PGO_RUNTIME_MODULE_IN_PLACE_H

#include "pgo/runtime/module/sum.h"

/* The sum has moved to `pool`, which was read from the start of a shared mapping of the turn's file. Returns
 * false, with the file's profile as it was, if it lacks a spare set or one of the sum's values, or cannot be
 * written through the mapping. */
bool jitscope_sum_add_in_place(const struct jitscope_sum *sum, const struct jitscope_raw_image *pool,
                               const struct jitscope_turn *turn);

#endif
