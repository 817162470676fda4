/* Holds a sampler's CPU time against the kernel's own count, and records what is missing with its cause.
 *
 * A sampler answers for the threads that it can see. Two things are beyond it: the end of a process, where
 * the kernel frees its memory; and a process that it has been made to let go of. Both show only in usage.h's
 * count. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_ACCOUNTS_H
#define JITSCOPE_PROFILER_SAMPLERS_ACCOUNTS_H

#include "profiler/recorder/recorder.h"
#include "profiler/samplers/usage.h"

/* A process that goes on after the sampler has told of its exit. */
struct jitscope_hidden_process {
    pid_t pid;
    enum jitscope_mark mark;
    bool is_named;
    struct jitscope_usage recorded;
};

/* The latest thread to go, which gets the time that is missing. */
struct jitscope_suspect {
    pid_t pid;
    pid_t tid;
    enum jitscope_mark mark;
};

/* Set the first two, and zero the rest. */
struct jitscope_accounts {
    /* Why this sampler lets go of processes. None if it gives each cause itself, and measures exits too. */
    enum jitscope_mark hidden_mark;
    bool lacks_kernel_stacks;

    uint64_t period; /* the time that counts as one lost sample */
    struct jitscope_usage_count count;
    JITSCOPE_ARRAY(struct jitscope_hidden_process) hidden;
    struct jitscope_suspect suspect;
    struct jitscope_suspect audited_suspect; /* as at the latest audit */
    uint64_t sampled;                        /* CPU time */
    uint64_t marked[JITSCOPE_MARK_COUNT];    /* the parts of that which have no stack */
    uint64_t presumed;                       /* recorded as missing, although the sampler may yet give it */
    uint64_t next_audit;
    int64_t last_shortfall;
    uint64_t stolen_time; /* the machine's, as far as it has been allowed for */
};

/* `is_running` says that the process has used time already, which is left out. */
void jitscope_accounts_open(struct jitscope_accounts *accounts, pid_t pid, bool is_running, uint64_t period);

/* For every event that the sampler gives the recorder. */
void jitscope_accounts_take(struct jitscope_accounts *accounts, const struct jitscope_trace_event *event);

/* Takes a sample that gives no stack, and hands it to the recorder too. */
void jitscope_accounts_record(struct jitscope_accounts *accounts, struct jitscope_recorder *recorder,
                              const struct jitscope_trace_event *event);

static inline bool jitscope_accounts_are_due(const struct jitscope_accounts *accounts, uint64_t now) {
    return now >= accounts->next_audit;
}

/* `pending` is the CPU time up to `now` that the sampler knows of and has yet to give. Returns how much it
   has given too much: what a hypervisor took, or what had been recorded here already. */
uint64_t jitscope_accounts_audit(struct jitscope_accounts *accounts, struct jitscope_recorder *recorder,
                                 uint64_t now, uint64_t pending);

/* Once the sampler has given all. Adds the notes that explain the marks. `recorder` may be NULL. */
void jitscope_accounts_close(struct jitscope_accounts *accounts, struct jitscope_recorder *recorder);

#endif
