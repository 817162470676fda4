/* Which functions of two recordings are the same function, though the source was edited between them.
 *
 * file_pairs.h pairs the files, and grouping.h the names in each. What a name does not settle is settled by
 * match_by_text.h or match_by_place.h, and then by match_by_calls.h and unpairing.h. How much time a function
 * took is no evidence, since that would hide the changes that are sought; it only says whether its absence
 * means anything. All takes time near to linear in the functions, lines and samples. */
#ifndef JITSCOPE_PROFILER_REPORT_MATCHING_H
#define JITSCOPE_PROFILER_REPORT_MATCHING_H

#include "profiler/report/namesakes.h"
#include "profiler/report/tally.h"

struct jitscope_match {
    uint32_t partner; /* the function of the other recording, or JITSCOPE_NONE */
    /* If it has none, but may be one of some that have none either: a number from 0 that they all share.
     * Otherwise JITSCOPE_NONE. */
    uint32_t doubt;
};

/* `rows` and the results are by function. Free the latter. */
void jitscope_match(const struct jitscope_selection *const selections[JITSCOPE_SIDES],
                    struct jitscope_row *const rows[JITSCOPE_SIDES],
                    struct jitscope_match *matches_out[JITSCOPE_SIDES]);

#endif
