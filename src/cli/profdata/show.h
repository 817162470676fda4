/* What `show` was asked for and has worked out, for its two layouts to print. */
#ifndef JITSCOPE_CLI_PROFDATA_SHOW_H
#define JITSCOPE_CLI_PROFDATA_SHOW_H

#include "base/must.h"
#include "cli/profdata/loading.h"
#include "format/pgo/profsummary.h"
#include "pgo/profile/output.h"

struct jitscope_shown_function {
    const struct jitscope_profile_record *record;
    uint64_t max, sum;
    bool selected; /* its details were asked for */
};

struct jitscope_show {
    bool all_functions, counts, kinds[JITSCOPE_PROFILE_VALUE_KINDS];
    bool detailed_summary, binary_ids, version, traces, covered, hot_list, below_cutoff;
    const char *filter;
    uint64_t top_count, value_cutoff;

    struct jitscope_profile *profile;
    JITSCOPE_ARRAY(struct jitscope_shown_function) functions; /* in the file's order */
    JITSCOPE_ARRAY(struct jitscope_shown_function)
    hottest; /* those not below the cutoff, by falling maximum */
    struct jitscope_profsummary summary;
    JITSCOPE_ARRAY(struct jitscope_profsummary_row) rows;
    uint64_t hot_threshold;
};

/* Both take a `struct jitscope_show`. */
void jitscope_show_print_text(const void *context, FILE *out);
void jitscope_show_print_json(const void *context, FILE *out);

#endif
