/* What a first pass over a perf.data learns, so that the second can hand over its samples as they come. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_REPLAY_INDEX_H
#define JITSCOPE_PROFILER_SAMPLERS_REPLAY_INDEX_H

#include "format/profiler/perf/file.h"
#include "profiler/arch/arch.h"

enum { JITSCOPE_REPLAY_STRETCH = 1024 };

struct jitscope_event_totals {
    const char *name;
    uint64_t samples;
    uint64_t lost_samples;
    double periods;
    uint64_t period; /* of one of its samples */
    bool has_unequal_periods;
    bool has_callers;
    bool has_branches; /* enough of them to show what ran in between */
    bool is_chosen;
};

struct jitscope_replay_index {
    const struct jitscope_arch *arch;
    JITSCOPE_ARRAY(struct jitscope_event_totals) events; /* as in the file */
    size_t first_chosen;
    struct jitscope_event_totals chosen; /* all that are, as one */

    uint64_t start;
    uint64_t end;
    uint64_t lost_records;
    JITSCOPE_ARRAY(struct jitscope_perf_record) side_band; /* the mappings, forks, names and exits, by time */
    /* For each stretch of samples: none in it or after it is older than this. */
    JITSCOPE_ARRAY(uint64_t) watermarks;
    struct jitscope_table deferred_chains; /* by thread and cookie: the number of a string in `chains` */
    struct jitscope_strings chains;
    struct jitscope_table sampled_pids;
    struct jitscope_table parent_pids;
    struct jitscope_table ended_pids;
    struct jitscope_table births;     /* by pid: the time of its fork or first exec, if that was recorded */
    struct jitscope_table last_signs; /* by pid: a time after its last sample, mapping or fork */
    struct jitscope_strings texts;
};

/* Free the index also if this fails. */
int jitscope_replay_index_read(struct jitscope_perf_file *file, struct jitscope_error *error,
                               struct jitscope_replay_index *index_out);
void jitscope_replay_index_free(struct jitscope_replay_index *index);

/* The unaligned words of a sample's deferred chain. Their size is 0 if it never came. */
struct jitscope_string jitscope_replay_index_deferred_chain(const struct jitscope_replay_index *index,
                                                            const struct jitscope_perf_record *record);

#endif
