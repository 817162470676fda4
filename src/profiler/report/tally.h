/* Self and total samples for each function, line, file, module or thread. */
#ifndef JITSCOPE_PROFILER_REPORT_TALLY_H
#define JITSCOPE_PROFILER_REPORT_TALLY_H

#include "profiler/report/selection.h"

enum jitscope_grouping {
    JITSCOPE_BY_FUNCTION,
    JITSCOPE_BY_LINE,
    JITSCOPE_BY_FILE,
    JITSCOPE_BY_MODULE,
    JITSCOPE_BY_THREAD,
};

struct jitscope_row {
    const char *name;
    const char *module;
    const char *file;
    uint32_t line;
    uint32_t column;  /* of the function's definition, or 0 */
    bool shares_line; /* text shows the column only then */
    uint32_t subject; /* the thread; or the function, which for a file or module is its first */
    uint64_t self;
    uint64_t total;   /* a sample counts once, however often the row is on its stack */
    uint64_t inlined; /* the part of `total` in which the outermost such frame was an inlined call */
};

typedef JITSCOPE_ARRAY(struct jitscope_row) jitscope_rows;

/* The rows that have samples, in no order. Free `items`. */
jitscope_rows jitscope_tally(const struct jitscope_selection *selection, enum jitscope_grouping grouping);

/* One row for each function of the recording, by its index. Free it. */
struct jitscope_row *jitscope_tally_every_function(const struct jitscope_selection *selection);

struct jitscope_thread_states {
    uint64_t weights[JITSCOPE_STATE_COUNT];
};

/* One for each thread of the recording, by its index. Free it. */
struct jitscope_thread_states *jitscope_tally_states(const struct jitscope_selection *selection);

void jitscope_rows_sort(jitscope_rows *rows, bool by_total);

/* Sorted rows of functions refer to memory in no order. Whoever goes through many calls this at each. */
static inline void jitscope_rows_fetch_ahead(const struct jitscope_recording *recording,
                                             const struct jitscope_row *row, const struct jitscope_row *end) {
    enum { AHEAD = 8 };
    if (end - row <= AHEAD)
        return;
    __builtin_prefetch(row[AHEAD].name);
    __builtin_prefetch(row[AHEAD].file);
    __builtin_prefetch(&recording->functions.items[row[AHEAD].subject].kind);
}

/* A function's row, without samples. The first has no subject. */
struct jitscope_row jitscope_row_describing(const struct jitscope_function *function);
struct jitscope_row jitscope_row_of_function(const struct jitscope_recording *recording, uint32_t function);

#endif
