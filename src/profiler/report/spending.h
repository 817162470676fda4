/* What the time that is charged to each function or line was spent on, in the program's view. */
#ifndef JITSCOPE_PROFILER_REPORT_SPENDING_H
#define JITSCOPE_PROFILER_REPORT_SPENDING_H

#include "base/json.h"
#include "profiler/report/tally.h"

/* A row names the two largest of its expenses, if each has at least this much of its self time. */
enum { JITSCOPE_NAMED_EXPENSES = 2, JITSCOPE_NAMED_EXPENSE_PERCENT = 20 };

struct jitscope_expense {
    uint32_t row;
    const char *name;
    uint64_t weight;
};

/* Zero is that of the machine's view, which has none. */
struct jitscope_spending {
    const struct jitscope_recording *recording;
    bool by_line;
    struct jitscope_strings rows;                     /* numbers for functions, or for their lines */
    JITSCOPE_ARRAY(struct jitscope_expense) expenses; /* by row, then the largest first */
    uint32_t *ends; /* of each row's expenses, by its number; rows count from 1 */
};

/* `grouping` is by function or by line. */
struct jitscope_spending jitscope_spending_make(const struct jitscope_selection *selection,
                                                enum jitscope_grouping grouping);
void jitscope_spending_free(struct jitscope_spending *spending);

/* For a row of the same grouping: "Map.get 61%, RegExp 25%", or "". Free it. */
char *jitscope_spending_describe(const struct jitscope_spending *spending, const struct jitscope_row *row);

/* Its largest expenses, each with a name and its part of `self`. */
json_t *jitscope_spending_json(const struct jitscope_spending *spending, const struct jitscope_row *row);

#endif
