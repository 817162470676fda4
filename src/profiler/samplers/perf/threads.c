#include "profiler/samplers/perf/threads.h"

#include <unistd.h>

#include "base/must.h"

void jitscope_perf_threads_free(struct jitscope_perf_threads *threads) {
    while (threads->list.count > 0)
        jitscope_perf_threads_remove(threads, threads->list.items[0]);
    free(threads->list.items);
    jitscope_table_free(&threads->by_tid);
}

struct jitscope_perf_thread *jitscope_perf_threads_find(const struct jitscope_perf_threads *threads,
                                                        pid_t tid) {
    return jitscope_table_get_pointer(&threads->by_tid, (uint32_t)tid);
}

struct jitscope_perf_thread *jitscope_perf_threads_meet(struct jitscope_perf_threads *threads, pid_t pid,
                                                        pid_t tid, uint64_t time) {
    struct jitscope_perf_thread *thread = jitscope_perf_threads_find(threads, tid);
    if (thread)
        return thread;
    thread = jitscope_must_allocate(1, sizeof *thread);
    *thread = (struct jitscope_perf_thread){
        .pid = pid, .tid = tid, .index = threads->list.count, .counted_until = time, .has_switched = true};
    JITSCOPE_MUST_APPEND(&threads->list, thread);
    jitscope_must_succeed(jitscope_table_put(&threads->by_tid, (uint32_t)tid, (uintptr_t)thread));
    return thread;
}

void jitscope_perf_threads_remove(struct jitscope_perf_threads *threads,
                                  struct jitscope_perf_thread *thread) {
    struct jitscope_perf_thread *last = threads->list.items[--threads->list.count];
    threads->list.items[last->index = thread->index] = last;
    jitscope_table_remove(&threads->by_tid, (uint32_t)thread->tid);
    if (thread->anchor > 0)
        close(thread->anchor);
    free(thread);
}

static void set_used(struct jitscope_perf_threads *threads, struct jitscope_perf_thread *thread,
                     uint64_t used) {
    threads->used += used - thread->used;
    thread->used = used;
}

void jitscope_perf_threads_count(struct jitscope_perf_threads *threads, struct jitscope_perf_thread *thread,
                                 uint64_t time) {
    if (time <= thread->counted_until)
        return;
    if (thread->place == JITSCOPE_THREAD_ON_CPU)
        set_used(threads, thread, thread->used + time - thread->counted_until);
    else if (thread->place == JITSCOPE_THREAD_QUEUED)
        thread->queued += time - thread->counted_until;
    thread->counted_until = time;
}

void jitscope_perf_threads_see(struct jitscope_perf_threads *threads, struct jitscope_perf_thread *thread,
                               uint64_t time, int cpu) {
    jitscope_perf_threads_count(threads, thread, time);
    thread->has_switched |= thread->place != JITSCOPE_THREAD_ON_CPU;
    thread->place = JITSCOPE_THREAD_ON_CPU;
    thread->cpu = cpu;
    thread->cpus_visited |= UINT64_C(1) << cpu % 64;
}

static uint64_t kernel_tick(void) {
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return jitscope_clock_nanoseconds(tick);
}

bool jitscope_perf_threads_check(struct jitscope_perf_threads *threads, struct jitscope_perf_thread *thread) {
    struct jitscope_schedule schedule;
    if (!jitscope_procfs_schedule(thread->pid, thread->tid, &schedule))
        return false;
    if (!thread->has_base)
        thread->base = schedule.cpu_time - JITSCOPE_MIN(schedule.cpu_time, thread->used);
    thread->has_base = true;
    /* The thread may have run since it was counted, and the scheduler lags behind one that is running. */
    uint64_t counted = schedule.cpu_time - JITSCOPE_MIN(schedule.cpu_time, thread->base);
    uint64_t least = counted - JITSCOPE_MIN(counted, jitscope_clock_now() - thread->counted_until);
    uint64_t most = counted + (thread->place == JITSCOPE_THREAD_ON_CPU ? kernel_tick() : 0);
    set_used(threads, thread, JITSCOPE_MIN(JITSCOPE_MAX(thread->used, least), most));
    return true;
}

void jitscope_perf_threads_doubt(struct jitscope_perf_threads *threads, int cpu) {
    for (size_t i = 0; i < threads->list.count; i++)
        if (threads->list.items[i]->place == JITSCOPE_THREAD_ON_CPU && threads->list.items[i]->cpu == cpu)
            threads->list.items[i]->place = JITSCOPE_THREAD_QUEUED_OR_ON_CPU;
}

bool jitscope_perf_threads_resume(struct jitscope_perf_threads *threads, struct jitscope_perf_thread *thread,
                                  uint64_t time) {
    struct jitscope_thread_stat stat;
    if (!jitscope_procfs_stat(thread->pid, thread->tid, &stat))
        return false;
    thread->place = stat.state == 'R' ? JITSCOPE_THREAD_QUEUED_OR_ON_CPU : JITSCOPE_THREAD_BLOCKED;
    thread->counted_until = time;
    thread->has_switched = true;
    jitscope_perf_threads_check(threads, thread);
    return true;
}
