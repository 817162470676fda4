/* What the steps of matching.h work on: the functions of two recordings that only their places tell apart. */
#ifndef JITSCOPE_PROFILER_REPORT_NAMESAKES_H
#define JITSCOPE_PROFILER_REPORT_NAMESAKES_H

#include "profiler/store/recording.h"
#include "profiler/vm/unnamed.h"

enum jitscope_side { JITSCOPE_OLD, JITSCOPE_NEW, JITSCOPE_SIDES };

static inline enum jitscope_side jitscope_other_side(enum jitscope_side side) {
    return side == JITSCOPE_OLD ? JITSCOPE_NEW : JITSCOPE_OLD;
}

enum jitscope_verdict {
    JITSCOPE_OPEN,
    JITSCOPE_ALONE,  /* its place in the other version is known, and nothing there was recorded */
    JITSCOPE_LIKELY, /* paired, unless its callers, callees or size speak for another */
    JITSCOPE_CERTAIN,
};

/* With so many samples, chance does not explain that the other recording has none. */
enum { JITSCOPE_HOT_SAMPLES = 8 };

struct jitscope_candidate {
    const struct jitscope_function *function;
    struct jitscope_candidate *partner;
    const char *stem;       /* its name, less what an edit may change; equal ones are equal pointers */
    const char *build_id;   /* of its binary, or NULL */
    uint32_t file;          /* the pair of files that it is in */
    uint32_t group;         /* its namesakes */
    uint32_t column;        /* as it is compared: without indentation, where that is known */
    uint32_t last_line;     /* of those that are known to be its own */
    uint32_t bytecode_size; /* or 0; machine code differs from run to run */
    enum jitscope_name_kind naming;
    enum jitscope_verdict verdict;
    bool has_samples, is_hot;
};

/* By line, column and name. */
struct jitscope_candidates {
    struct jitscope_candidate **items;
    size_t count;
};

struct jitscope_namesakes {
    struct jitscope_candidates sides[JITSCOPE_SIDES];
};

static inline struct jitscope_candidates jitscope_candidates_part(struct jitscope_candidates all,
                                                                  size_t first, size_t end) {
    return (struct jitscope_candidates){all.items + first, end - first};
}

static inline uint64_t jitscope_candidate_place(const struct jitscope_candidate *candidate) {
    return jitscope_table_pair(candidate->function->line, candidate->column);
}

/* Does nothing if either has a partner. */
void jitscope_candidates_pair(struct jitscope_candidate *a, struct jitscope_candidate *b,
                              enum jitscope_verdict verdict);
void jitscope_candidate_unpair(struct jitscope_candidate *candidate);

/* The index of the first that is not before a place. */
size_t jitscope_candidates_seek(struct jitscope_candidates all, uint64_t place);
struct jitscope_candidates jitscope_candidates_at(struct jitscope_candidates all, uint64_t place);

/* Whether each recording has just one, and the source gives it its name. */
bool jitscope_namesakes_are_plain(const struct jitscope_namesakes *group);

/* Whether the two compilers numbered them in opposite directions. */
bool jitscope_namesakes_count_apart(const struct jitscope_namesakes *group);

/* Pairs the functions at two places that are known to be the same. There are several where no columns tell
 * those of one line apart; their numbers then do, if `numbers_keep_order`. */
void jitscope_candidates_pair_at_place(struct jitscope_candidates old, struct jitscope_candidates new,
                                       bool numbers_keep_order, enum jitscope_verdict verdict);

/* Pairs those of one place whose names are the same. */
void jitscope_candidates_pair_by_name(struct jitscope_candidates old, struct jitscope_candidates new,
                                      enum jitscope_verdict verdict);

/* Finds the candidates that are the only ones of their recording with some key. Zero it to start. */
struct jitscope_sole_owners {
    struct jitscope_table sides[JITSCOPE_SIDES];
};

void jitscope_sole_owners_add(struct jitscope_sole_owners *owners, enum jitscope_side side, uint64_t key,
                              void *owner);
/* NULL if there are several, or none. */
void *jitscope_sole_owner(const struct jitscope_sole_owners *owners, enum jitscope_side side, uint64_t key);
void jitscope_sole_owners_free(struct jitscope_sole_owners *owners);

#endif
