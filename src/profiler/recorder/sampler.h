/* A way to take samples, and to follow the threads, processes and mappings that they need. */
#ifndef JITSCOPE_PROFILER_RECORDER_SAMPLER_H
#define JITSCOPE_PROFILER_RECORDER_SAMPLER_H

#include "base/error.h"
#include "profiler/model/trace.h"
#include "profiler/recorder/source.h"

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

/* A run that is already over. Its times are on the clock of its samples. */
struct jitscope_past {
    uint64_t start;
    uint64_t end;
    uint64_t wall_start;  /* in nanoseconds since 1970 */
    uint32_t mean_weight; /* of its samples */
    double mean_period;
};

/* Each kind of sampler starts its own struct with this. */
struct jitscope_sampler {
    const char *name; /* what it counts, for the recording */
    unsigned frequency;
    /* If set, the sampler has only `finish`, and brings its own code events: no source is started. */
    const struct jitscope_past *past;
    /* Sets the variables of a program that is about to be launched. May be NULL. */
    void (*prepare)(struct jitscope_environment *environment);
    /* Follows a process, and the threads and children that it goes on to make. */
    int (*follow)(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, pid_t pid,
                  enum jitscope_following following, struct jitscope_error *error);
    /* Hands `jitscope_recorder_trace` all that happened up to `now`: samples in any order, the rest by time.
     */
    void (*drain)(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, uint64_t now);
    /* Hands over the rest, and frees the sampler. `recorder` is NULL if nothing was followed. */
    void (*finish)(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder);
};

/* In both, a `frequency` of 0 stands for the sampler's default. */

/* Fails, saying what to do, if the machine refuses perf_event_open. */
int jitscope_perf_sampler_create(unsigned frequency, struct jitscope_error *error,
                                 struct jitscope_sampler **sampler_out);

/* Forks, so call it before starting any thread. A machine that refuses ptrace makes `follow` fail. */
int jitscope_timer_sampler_create(unsigned frequency, struct jitscope_error *error,
                                  struct jitscope_sampler **sampler_out);

#endif
