/* Runs waits.h for the perf sampler. Context switches tell which threads are worth a look, so one that sleeps
 * costs no system call. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_WATCHING_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_WATCHING_H

#include "profiler/samplers/perf/threads.h"

struct jitscope_watching;

/* Borrows both. */
struct jitscope_watching *jitscope_watching_create(struct jitscope_recorder *recorder,
                                                   const struct jitscope_plans *plans);
void jitscope_watching_destroy(struct jitscope_watching *watching);

/* For a thread that is not watched yet, from `time` on. */
void jitscope_watching_begin(struct jitscope_perf_thread *thread, uint64_t time);

/* Once all records up to `now` have been taken. Returns how soon it wants the next call. */
uint64_t jitscope_watching_step(struct jitscope_watching *watching,
                                const struct jitscope_perf_threads *threads, uint64_t now);

/* At the time up to which the thread has been counted. */
void jitscope_watching_end(struct jitscope_watching *watching, struct jitscope_perf_thread *thread);

#endif
