/* What an instrumentation profile says about the functions of a recording. */
#ifndef JITSCOPE_PROFILER_REPORT_COUNTS_H
#define JITSCOPE_PROFILER_REPORT_COUNTS_H

#include "base/json.h"
#include "profiler/store/recording.h"

enum { JITSCOPE_TOP_VALUES = 5 };

/* The commonest values of all a function's sites of one kind. */
struct jitscope_top_values {
    struct {
        const char *label;
        uint64_t count;
    } items[JITSCOPE_TOP_VALUES];
    size_t count;
    uint64_t total; /* of all values, listed or not */
};

struct jitscope_function_counts {
    bool has_entries;
    uint64_t entries;
    struct jitscope_top_values targets;
    struct jitscope_top_values sizes;
};

struct jitscope_counts {
    struct jitscope_table by_function;
    struct jitscope_arena arena;
};

/* Reads a raw, indexed or text profile. What the reader should know about it joins the recording's notes. */
int jitscope_counts_load(const char *path, struct jitscope_recording *recording, struct jitscope_error *error,
                         struct jitscope_counts *counts_out);
void jitscope_counts_free(struct jitscope_counts *counts);

/* NULL if `counts` is, or if the profile has no record that is surely this function's. */
static inline const struct jitscope_function_counts *jitscope_counts_of(const struct jitscope_counts *counts,
                                                                        uint32_t function) {
    return counts ? jitscope_table_get_pointer(&counts->by_function, function) : NULL;
}

/* entries, call_targets and sizes. */
json_t *jitscope_counts_json(const struct jitscope_function_counts *counts);

#endif
