/* Ordering functions so that the runs which some traces stand for touch few pages, and touch them late.
 *
 * All the functions are split in two (split.h), and so are the parts, down to a few functions each. Whatever
 * the size of a page, it then holds functions that are alike in when they are needed (group.h). The time goes
 * with the total length of the traces, times the logarithm of the number of functions. */
#ifndef JITSCOPE_CLI_PROFDATA_ORDER_LAYOUT_H
#define JITSCOPE_CLI_PROFDATA_ORDER_LAYOUT_H

#include "base/array.h"
#include "format/pgo/profrecord.h"

typedef JITSCOPE_ARRAY(uint64_t) jitscope_name_hashes;

/* Returns every function of the traces once. The same traces always give the same order. */
jitscope_name_hashes jitscope_order_lay_out(const struct jitscope_proftrace *traces, size_t count);

#endif
