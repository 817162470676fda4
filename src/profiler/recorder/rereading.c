#include "profiler/recorder/rereading.h"

#include "base/clock.h"
#include "base/must.h"
#include "profiler/process/procfs.h"

static void reread_mappings(struct jitscope_recorder *recorder, pid_t pid, pid_t tid, uint64_t time) {
    struct jitscope_mappings mappings = jitscope_procfs_read_mappings(jitscope_procfs_open(pid, tid, "maps"));
    struct jitscope_trace_event event = {
        .kind = JITSCOPE_TRACE_MAPPING, .time = time, .pid = pid, .tid = tid};
    for (size_t i = 0; i < mappings.list.count; i++) {
        event.mapping = mappings.list.items[i];
        jitscope_recorder_trace(recorder, &event);
    }
    jitscope_mappings_free(&mappings);
}

void jitscope_recorder_reread(struct jitscope_recorder *recorder, pid_t pid, uint64_t since) {
    struct jitscope_thread_ids threads = jitscope_procfs_threads(pid);
    pid_t living = 0;
    for (size_t i = 0; i < threads.list.count; i++) {
        struct jitscope_thread_stat stat;
        if (!jitscope_procfs_stat(pid, threads.list.items[i], &stat))
            continue;
        if (!living)
            living = threads.list.items[i];
        jitscope_recorder_trace(recorder, &(struct jitscope_trace_event){.kind = JITSCOPE_TRACE_PRESENT,
                                                                         .time = stat.started,
                                                                         .pid = pid,
                                                                         .tid = threads.list.items[i],
                                                                         .name = stat.name});
    }
    free(threads.list.items);
    const struct jitscope_process *process = jitscope_recorder_find_process(recorder, pid);
    if (living)
        reread_mappings(recorder, pid, living, JITSCOPE_MAX(since, process->started));
}

void jitscope_recorder_mend_gap(struct jitscope_recorder *recorder, uint64_t since) {
    jitscope_recorder_note(recorder,
                           "The recorder fell behind and missed some mappings or new processes. It read them "
                           "again from /proc, but code that had gone by then may be unnamed or misnamed.");
    struct jitscope_known_threads known = jitscope_recorder_list_threads(recorder);
    for (size_t i = 0; i < known.list.count; i++) {
        struct jitscope_trace_event exit = {.kind = JITSCOPE_TRACE_EXIT,
                                            .time = jitscope_clock_now(),
                                            .pid = known.list.items[i].pid,
                                            .tid = known.list.items[i].tid};
        if (i == 0 || exit.pid != known.list.items[i - 1].pid)
            jitscope_recorder_reread(recorder, exit.pid, since);
        struct jitscope_thread_stat stat;
        if (!jitscope_procfs_stat(exit.pid, exit.tid, &stat))
            jitscope_recorder_trace(recorder, &exit);
    }
    free(known.list.items);
}
