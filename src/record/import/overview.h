/* What a first pass over a perf.data learns, so that the second can hand over its samples as they come. */
#ifndef JITSCOPE_RECORD_IMPORT_OVERVIEW_H
#define JITSCOPE_RECORD_IMPORT_OVERVIEW_H

#include "record/import/perf_file.h"

enum { JITSCOPE_OVERVIEW_STRETCH = 1024 };

struct jitscope_event_totals {
    uint64_t samples;
    double periods;
    bool is_chosen;
};

struct jitscope_overview {
    JITSCOPE_ARRAY(struct jitscope_event_totals) events; /* as in the file */
    size_t chosen;                                       /* the first event that is */
    uint64_t sample_count;                               /* of those that are */
    double mean_period;

    uint64_t start;
    uint64_t end;
    JITSCOPE_ARRAY(struct jitscope_perf_record) news; /* every record but the samples, by time */
    /* For each stretch of samples: none in it or after it is older than this. */
    JITSCOPE_ARRAY(uint64_t) horizons;
    struct jitscope_table sampled_pids;
    struct jitscope_table parent_pids;
    struct jitscope_table ended_pids;
    struct jitscope_table births; /* by pid: the time of its fork or first exec, if that was recorded */
    struct jitscope_strings texts;
};

/* Chooses the event with that name, or with NULL the first that has samples. Free the overview also if this
 * fails. */
int jitscope_overview_read(struct jitscope_perf_file *file, const char *event_name,
                           struct jitscope_error *error, struct jitscope_overview *overview_out);
void jitscope_overview_free(struct jitscope_overview *overview);

/* Gives a record that has no time one that keeps its place. `*count` starts at 0 for each walk. */
void jitscope_overview_date(const struct perf_event_attr *event, struct jitscope_perf_record *record,
                            uint64_t *count);

const char *jitscope_overview_event_name(const struct jitscope_perf_file *file, size_t event);

#endif
