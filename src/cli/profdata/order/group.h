/* Functions, each with the traces that use it, and what it costs to put some of them on the same pages.
 *
 * A trace faults on a page when it first needs any function there, and the sooner it does, the worse. So a
 * use has an urgency, which falls from 1 at the start of its trace, and is 0 if there is none. A page then
 * costs each trace the greatest urgency on it. Neither the sizes of functions nor those of pages are known,
 * so a group's cost takes a soft maximum in place of that: the fourth root of the mean fourth power. It is
 * least when the members are needed by the same traces, at the same times. */
#ifndef JITSCOPE_CLI_PROFDATA_ORDER_GROUP_H
#define JITSCOPE_CLI_PROFDATA_ORDER_GROUP_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

struct jitscope_order_use {
    uint32_t trace;
    float power; /* the fourth power of its urgency */
};

struct jitscope_order_function {
    uint64_t name_hash;
    struct jitscope_order_use *uses;
    uint32_t use_count;
    float leaning;  /* below 0 if it fits the first part of its group better than the second */
    double urgency; /* the weighted sum over all traces */
};

struct jitscope_order_group {
    struct jitscope_order_function *members;
    size_t count;
};

static inline float jitscope_order_power(double urgency) {
    return (float)(urgency * urgency * urgency * urgency);
}

/* Sums that were added to and taken from may end a little below 0. */
static inline double jitscope_order_soft_maximum(double mean_power) {
    return mean_power > 0 ? sqrt(sqrt(mean_power)) : 0;
}

static inline double jitscope_order_soft_maximum_slope(double mean_power) {
    enum { EXPONENT = 4 };
    return jitscope_order_soft_maximum(mean_power) / (EXPONENT * mean_power);
}

/* Adds a multiple of a function's powers to an array that has a sum for each trace. */
static inline void jitscope_order_add_powers(double *sums, const struct jitscope_order_function *function,
                                             double factor) {
    for (size_t i = 0; i < function->use_count; i++)
        sums[function->uses[i].trace] += factor * function->uses[i].power;
}

#endif
