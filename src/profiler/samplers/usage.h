/* The kernel's own count of the CPU time of a process and its descendants, as `time` would give it.
 *
 * It is the sum over the live processes of their own time and that of the children that they have waited for.
 * So it takes in processes that came and went between two readings, but not those that nobody waits for. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_USAGE_H
#define JITSCOPE_PROFILER_SAMPLERS_USAGE_H

#include <sys/resource.h>

#include "base/table.h"
#include "profiler/model/sample.h"
#include "profiler/process/procfs.h"

struct jitscope_counted_process {
    pid_t pid;
    pid_t parent;
    uint64_t start_ticks;         /* 0 until it has been read */
    struct jitscope_usage before; /* the recording began */
    struct jitscope_usage latest; /* since then */
    bool is_final;
    bool is_gone;
};

/* Zero it to start. */
struct jitscope_usage_count {
    JITSCOPE_ARRAY(struct jitscope_counted_process) processes; /* parents first */
    struct jitscope_table indexes;                             /* plus one, by pid */
    struct jitscope_usage departed;                            /* of those whose parent is not counted */
    struct jitscope_usage total;
    struct jitscope_thread_ids strangers; /* children from before an attach, which are not sampled */
};

void jitscope_usage_count_free(struct jitscope_usage_count *count);

/* Does nothing for a process that is counted already. */
void jitscope_usage_count_add(struct jitscope_usage_count *count, pid_t pid, pid_t parent);

/* For the first process, if what it has used so far is to be left out. */
void jitscope_usage_count_attach(struct jitscope_usage_count *count, pid_t pid);

/* For the first process, if it was our child. */
void jitscope_usage_count_reap(struct jitscope_usage_count *count, pid_t pid, const struct rusage *usage);

/* Reads all processes again, and returns what `total` has gained. When a stranger has ended, its time cannot
   be told from the rest; the total then goes no further than `sampled`. */
struct jitscope_usage jitscope_usage_count_update(struct jitscope_usage_count *count, uint64_t sampled);

/* NULL if it is not counted, or has gone. */
const struct jitscope_counted_process *jitscope_usage_count_find(const struct jitscope_usage_count *count,
                                                                 pid_t pid);

static inline uint64_t jitscope_usage_sum(struct jitscope_usage usage) {
    return usage.user + usage.system;
}

/* By how much each part of `usage` exceeds that of `earlier`. */
static inline struct jitscope_usage jitscope_usage_since(struct jitscope_usage usage,
                                                         struct jitscope_usage earlier) {
    return (struct jitscope_usage){usage.user - JITSCOPE_MIN(usage.user, earlier.user),
                                   usage.system - JITSCOPE_MIN(usage.system, earlier.system)};
}

static inline void jitscope_usage_add(struct jitscope_usage *usage, struct jitscope_usage more) {
    usage->user += more.user;
    usage->system += more.system;
}

#endif
