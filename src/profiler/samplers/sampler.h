/* A sampler takes a live process's samples, and follows the threads, processes and mappings that they need.
 *
 * There are two. perf/ has the kernel do it, through perf_event_open. timer/ stops threads with ptrace, for
 * where that is refused. Both turn what they see into trace events for the recorder, which knows of neither.
 * replay/ gives the recorder the same events from a perf.data; it follows no process, and is no sampler.
 *
 * Each accounts for all of its threads' CPU time, and accounts.h checks the sum against the kernel's. waits.h
 * adds the time off the CPU, for either.
 *
 * One thread drives a sampler, and must come back within some milliseconds, or the sampler's rings overflow.
 */
#ifndef JITSCOPE_PROFILER_SAMPLERS_SAMPLER_H
#define JITSCOPE_PROFILER_SAMPLERS_SAMPLER_H

#include "base/clock.h"
#include "base/error.h"
#include "profiler/model/trace.h"
#include "profiler/recorder/recorder.h"
#include "profiler/samplers/accounts.h"

enum {
    /* In a virtual machine a sample can cost the program 35 microseconds, and this keeps that under 3%. */
    JITSCOPE_DEFAULT_FREQUENCY = 700,
    JITSCOPE_DEFAULT_TIMER_FREQUENCY = 250,
    JITSCOPE_MAX_FREQUENCY = 20000,
    JITSCOPE_STACK_COPY_SIZE = 32 * 1024,
};

enum jitscope_following {
    JITSCOPE_FOLLOW_FROM_EXEC, /* a child that is waiting to exec */
    JITSCOPE_FOLLOW_FROM_NOW,
};

struct jitscope_sampler_options {
    unsigned frequency; /* 0 for the sampler's default */
    bool samples_waits;
    pid_t target; /* the process that will be attached to, or 0 */
};

/* Each kind of sampler starts its own struct with this. */
struct jitscope_sampler {
    const char *name; /* what it counts, for the recording */
    unsigned frequency;
    bool samples_waits;
    struct jitscope_accounts accounts;
    /* How soon it wants its next `drain`, unless a descriptor calls for one. */
    uint64_t patience;
    /* Follows a process, and the threads and children that it goes on to make. */
    int (*follow)(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, pid_t pid,
                  enum jitscope_following following, struct jitscope_error *error);
    /* Hands `jitscope_recorder_trace` all that happened up to `now`, or up to the earlier time that it
       returns: samples in any order, the rest by time. */
    uint64_t (*drain)(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, uint64_t now);
    /* Hands over the rest, and frees the sampler. `recorder` is NULL if nothing was followed. */
    void (*finish)(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder);
};

/* How a recording of it starts now, but for the command. */
struct jitscope_recording_start jitscope_sampler_describe(const struct jitscope_sampler *sampler);

/* The CPU time from one sample to the next, in nanoseconds. */
static inline uint64_t jitscope_sampler_period(const struct jitscope_sampler *sampler) {
    return JITSCOPE_SECOND / sampler->frequency;
}

/* Waits until a watched descriptor is readable, for 25 ms at most, and records what is new. */
void jitscope_sampler_step(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder);

/* Fails, saying what to do, if the machine refuses perf_event_open. */
int jitscope_perf_sampler_create(const struct jitscope_sampler_options *options, struct jitscope_error *error,
                                 struct jitscope_sampler **sampler_out);

/* Forks, so call it before starting any thread. A machine that refuses ptrace makes `follow` fail. */
int jitscope_timer_sampler_create(const struct jitscope_sampler_options *options,
                                  struct jitscope_error *error, struct jitscope_sampler **sampler_out);

#endif
