/* The distinct raw frames of a recording, each with its latest name. Zero it to start.
 *
 * Samples visit addresses in no order, and naming one reaches into several large tables. So frames are first
 * only numbered, and then named all at once in the order of their addresses, which is several times faster.
 */
#ifndef JITSCOPE_PROFILER_STORE_POSITIONS_H
#define JITSCOPE_PROFILER_STORE_POSITIONS_H

#include "profiler/store/sites.h"

struct jitscope_positions {
    JITSCOPE_ARRAY(struct jitscope_position) list;
    JITSCOPE_ARRAY(int64_t) first_times;                 /* for each, until they are named */
    JITSCOPE_ARRAY(struct jitscope_site_answer) answers; /* for each, from then on */
    struct jitscope_hash_index numbers;

    /* Answers again, in less room and never replaced; and the times for which all of those hold. */
    JITSCOPE_ARRAY(uint32_t) steady_sites;
    JITSCOPE_ARRAY(uint8_t) steady_doubts;
    int64_t steady_from, steady_until;
};

void jitscope_positions_free(struct jitscope_positions *positions);

/* Gives each position its number, adding those that are new. `times` are those of their samples. */
void jitscope_positions_number(struct jitscope_positions *positions, const struct jitscope_position *wanted,
                               const int64_t *times, size_t count, uint32_t *numbers_out);

/* Names each as it was when it was first sampled. */
void jitscope_positions_name_all(struct jitscope_positions *positions, struct jitscope_namer *namer);

/* Whether `steady_sites` has the right sites for the first `count` positions at all of these times. */
bool jitscope_positions_are_steady(struct jitscope_positions *positions, size_t count, int64_t earliest,
                                   int64_t latest);

static inline const struct jitscope_site_answer *
jitscope_positions_answer(struct jitscope_positions *positions, struct jitscope_namer *namer, uint32_t number,
                          int64_t time) {
    struct jitscope_site_answer *answer = &positions->answers.items[number];
    if (!jitscope_site_answer_holds(answer, time))
        *answer = jitscope_namer_name(namer, &positions->list.items[number], time);
    return answer;
}

#endif
