/* Splitting a group of functions into two that cost less. Balanced partitioning makes halves; these parts are
 * as large as suits them, so functions that always run together stay together. */
#ifndef JITSCOPE_CLI_PROFDATA_ORDER_SPLIT_H
#define JITSCOPE_CLI_PROFDATA_ORDER_SPLIT_H

#include "base/arena.h"
#include "base/array.h"
#include "cli/profdata/order/group.h"
#include "format/pgo/profrecord.h"

/* The arrays have an item for each trace. Only those of `used` are touched, so that the work follows the
 * number of uses, however many traces there are. */
struct jitscope_order_splitter {
    const struct jitscope_proftrace *traces;
    JITSCOPE_ARRAY(uint32_t) used; /* the traces that use the functions being studied */
    double *whole, *parts[2];      /* sums of powers */
    double *slopes, *best_slopes;
    double *before, *after; /* the mean powers of a group's neighbours */
    struct jitscope_arena arena;
};

struct jitscope_order_splitter jitscope_order_splitter_create(const struct jitscope_proftrace *traces,
                                                              size_t count);
void jitscope_order_splitter_free(struct jitscope_order_splitter *splitter);

/* Moves the members of the first part to the front, and returns their number. Neither part is empty. */
size_t jitscope_order_split(struct jitscope_order_splitter *splitter, struct jitscope_order_group group);

/* Whether it is cheaper for the two parts to change places, between these neighbours. With none before them,
 * the more urgent part belongs first. */
bool jitscope_order_prefers_swap(struct jitscope_order_splitter *splitter, struct jitscope_order_group before,
                                 const struct jitscope_order_group parts[2],
                                 struct jitscope_order_group after);

/* For qsort: the most urgent first. No two functions are equal. */
int jitscope_order_by_urgency(const void *left, const void *right);

#endif
