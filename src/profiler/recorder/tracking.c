/* Follows the profiled processes through the sampler's events, and tells the sources and the resolver. */
#include <unistd.h>

#include "base/must.h"
#include "profiler/process/process.h"
#include "profiler/recorder/recorder_state.h"

struct tracked_process {
    struct jitscope_process process;
    struct jitscope_table threads; /* their names by tid */
    const char *advice;            /* on unnamed code, from the runtime that it was seen to be */
};

static struct tracked_process *find(const struct jitscope_recorder *recorder, pid_t pid) {
    return jitscope_table_get_pointer(&recorder->processes, (uint32_t)pid);
}

const struct jitscope_process *jitscope_recorder_find_process(struct jitscope_recorder *recorder, pid_t pid) {
    const struct tracked_process *tracked = find(recorder, pid);
    return tracked ? &tracked->process : NULL;
}

static void end_process(struct jitscope_recorder *recorder, struct tracked_process *tracked, uint64_t time) {
    JITSCOPE_TELL_SOURCES(recorder, process_ended, &tracked->process, time, true)
    jitscope_queue_add(recorder->queue, &(struct jitscope_queue_item){.kind = JITSCOPE_QUEUE_EXIT,
                                                                      .time = time,
                                                                      .pid = tracked->process.pid});
    jitscope_objects_forget(&recorder->objects, tracked->process.pid);
    jitscope_table_remove(&recorder->processes, (uint32_t)tracked->process.pid);
    jitscope_table_free(&tracked->threads);
    free(tracked);
}

void jitscope_recorder_forget_processes(struct jitscope_recorder *recorder, uint64_t time) {
    /* Removing an entry may move another into its slot. */
    for (size_t i = 0; i < recorder->processes.capacity; i++) {
        for (struct tracked_process *tracked;
             (tracked = (void *)(uintptr_t)recorder->processes.entries[i].value);) {
            tracked->process.outlives_recording = true;
            end_process(recorder, tracked, time);
        }
    }
    jitscope_table_free(&recorder->processes);
}

struct jitscope_known_threads jitscope_recorder_list_threads(const struct jitscope_recorder *recorder) {
    struct jitscope_known_threads known = {0};
    for (size_t i = 0; i < recorder->processes.capacity; i++) {
        const struct tracked_process *tracked = (void *)(uintptr_t)recorder->processes.entries[i].value;
        for (size_t slot = 0; tracked && slot < tracked->threads.capacity; slot++) {
            const struct jitscope_table_entry *thread = &tracked->threads.entries[slot];
            if (thread->value)
                JITSCOPE_MUST_APPEND(
                    &known.list, (struct jitscope_known_thread){tracked->process.pid, (pid_t)thread->key});
        }
    }
    return known;
}

static struct tracked_process *find_or_add(struct jitscope_recorder *recorder, pid_t pid) {
    struct tracked_process *tracked = find(recorder, pid);
    if (!tracked) {
        tracked = jitscope_must_allocate(1, sizeof *tracked);
        tracked->process = (struct jitscope_process){.pid = pid, .inner_pid = pid, .owner = geteuid()};
        jitscope_must_succeed(jitscope_table_put(&recorder->processes, (uint32_t)pid, (uintptr_t)tracked));
    }
    return tracked;
}

static void name_thread(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event,
                        const char *name) {
    char *whole = jitscope_must_have(strdup(name));
    jitscope_text_drop_cut_character(whole); /* the kernel keeps 15 bytes */
    name = jitscope_must_have(jitscope_strings_intern(&recorder->names, whole));
    free(whole);
    struct jitscope_table *threads = &find_or_add(recorder, event->pid)->threads;
    if (jitscope_table_get_pointer(threads, (uint32_t)event->tid) == name)
        return;
    jitscope_must_succeed(jitscope_table_put(threads, (uint32_t)event->tid, (uintptr_t)name));
    jitscope_writer_thread(recorder->writer, event->pid, event->tid, name);
}

static void start_afresh(struct jitscope_recorder *recorder, struct tracked_process *tracked, uint64_t time,
                         pid_t parent) {
    pid_t pid = tracked->process.pid;
    jitscope_objects_forget(&recorder->objects, pid);
    tracked->process.started = time;
    jitscope_table_free(&tracked->threads);
    jitscope_process_refresh(&tracked->process);
    jitscope_writer_process(recorder->writer, time, pid, parent);
    jitscope_queue_add(recorder->queue,
                       &(struct jitscope_queue_item){
                           .kind = JITSCOPE_QUEUE_START, .time = time, .pid = pid, .parent = parent});
}

static void advise(struct jitscope_recorder *recorder, struct tracked_process *tracked, const char *advice) {
    tracked->advice = advice;
    if (advice)
        jitscope_writer_advice(recorder->writer, tracked->process.pid, advice);
}

static void on_present(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event) {
    if (!find(recorder, event->pid)) {
        struct tracked_process *tracked = find_or_add(recorder, event->pid);
        start_afresh(recorder, tracked, event->time, 0);
        JITSCOPE_TELL_SOURCES(recorder, attached, &tracked->process)
    }
    name_thread(recorder, event, event->name);
}

static void on_fork(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event) {
    struct tracked_process *parent = find_or_add(recorder, event->parent.pid);
    const char *name = jitscope_table_get_pointer(&parent->threads, (uint32_t)event->parent.tid);
    if (!name)
        name = "";
    if (event->pid == event->parent.pid) {
        name_thread(recorder, event, name);
        return;
    }
    struct tracked_process *namesake = find(recorder, event->pid); /* only if its exit was lost */
    if (namesake)
        end_process(recorder, namesake, event->time);
    struct tracked_process *child = find_or_add(recorder, event->pid);
    child->process.owner = parent->process.owner;
    child->process.caused_files = parent->process.caused_files;
    advise(recorder, child, parent->advice);
    start_afresh(recorder, child, event->time, event->parent.pid);
    name_thread(recorder, event, name);
    JITSCOPE_TELL_SOURCES(recorder, forked, &child->process, &parent->process)
}

static void on_exec(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event) {
    struct tracked_process *tracked = find(recorder, event->pid);
    if (tracked)
        JITSCOPE_TELL_SOURCES(recorder, process_ended, &tracked->process, event->time, false)
    tracked = find_or_add(recorder, event->pid);
    tracked->process.caused_files = 0;
    tracked->advice = NULL;
    start_afresh(recorder, tracked, event->time, 0);
    name_thread(recorder, event, event->name);
}

static void on_thread_exit(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event) {
    struct tracked_process *tracked = find(recorder, event->pid);
    if (tracked && jitscope_table_remove(&tracked->threads, (uint32_t)event->tid) &&
        tracked->threads.count == 0)
        end_process(recorder, tracked, event->time);
}

static void on_mapping(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event) {
    const struct jitscope_mapping *mapping = &event->mapping;
    struct tracked_process *tracked = find_or_add(recorder, event->pid);
    if (!jitscope_table_get(&tracked->threads, (uint32_t)event->tid))
        name_thread(recorder, event, ""); /* its start was lost */
    struct jitscope_runtime_sighting sighting;
    if (jitscope_runtimes_recognise(recorder->runtimes, event->pid, mapping->path, &sighting)) {
        tracked->process.caused_files |= sighting.caused_files;
        advise(recorder, tracked, sighting.advice);
    }
    if (!mapping->is_anonymous_part)
        JITSCOPE_TELL_SOURCES(recorder, mapped, &tracked->process, mapping, event->time)

    struct jitscope_queue_item item = {.kind = JITSCOPE_QUEUE_REGION, .time = event->time, .pid = event->pid};
    item.region = jitscope_binary_files_region(&recorder->binaries, &tracked->process, mapping, event->time);
    jitscope_queue_add(recorder->queue, &item);
}

void jitscope_recorder_trace(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event) {
    jitscope_binary_files_sweep(&recorder->binaries, event->time);
    switch (event->kind) {
    case JITSCOPE_TRACE_SAMPLE:
        jitscope_queue_add(recorder->queue, &(struct jitscope_queue_item){.kind = JITSCOPE_QUEUE_SAMPLE,
                                                                          .time = event->time,
                                                                          .pid = event->pid,
                                                                          .tid = event->tid,
                                                                          .sample = event->sample});
        break;
    case JITSCOPE_TRACE_MAPPING:
        on_mapping(recorder, event);
        break;
    case JITSCOPE_TRACE_PRESENT:
        on_present(recorder, event);
        break;
    case JITSCOPE_TRACE_FORK:
        on_fork(recorder, event);
        break;
    case JITSCOPE_TRACE_EXEC:
        on_exec(recorder, event);
        break;
    case JITSCOPE_TRACE_RENAME:
        name_thread(recorder, event, event->name);
        break;
    case JITSCOPE_TRACE_EXIT:
        on_thread_exit(recorder, event);
        break;
    case JITSCOPE_TRACE_LOST:
        jitscope_writer_lost(recorder->writer, event->lost_samples);
        break;
    case JITSCOPE_TRACE_NOTE:
        jitscope_recorder_note(recorder, "%s", event->sentence);
        break;
    }
}
