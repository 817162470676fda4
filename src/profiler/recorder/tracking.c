#include "profiler/recorder/tracking.h"

#include <unistd.h>

#include "base/must.h"

struct tracked_process {
    struct jitscope_process process;
    struct jitscope_table threads; /* their names by tid */
    const char *advice;            /* on unnamed code, from the runtime that it was seen to be */
};

void jitscope_tracker_free(struct jitscope_tracker *tracker) {
    jitscope_binary_files_free(&tracker->binaries);
    jitscope_strings_free(&tracker->names);
}

static struct tracked_process *find(const struct jitscope_tracker *tracker, pid_t pid) {
    return jitscope_table_get_pointer(&tracker->processes, (uint32_t)pid);
}

const struct jitscope_process *jitscope_tracker_find_process(const struct jitscope_tracker *tracker,
                                                             pid_t pid) {
    const struct tracked_process *tracked = find(tracker, pid);
    return tracked ? &tracked->process : NULL;
}

static void end_process(struct jitscope_tracker *tracker, struct tracked_process *tracked, uint64_t time) {
    JITSCOPE_TELL_SOURCES(tracker->sources, process_ended, &tracked->process, time, true)
    if (!tracked->process.outlives_recording)
        jitscope_writer_exit(tracker->writer, time, tracked->process.pid, 0);
    jitscope_queue_add(tracker->queue, &(struct jitscope_queue_item){.kind = JITSCOPE_QUEUE_EXIT,
                                                                     .time = time,
                                                                     .pid = tracked->process.pid});
    jitscope_code_events_forget_process(tracker->code, tracked->process.pid);
    if (tracker->inspector)
        jitscope_inspector_exit(tracker->inspector, tracked->process.pid);
    jitscope_table_remove(&tracker->processes, (uint32_t)tracked->process.pid);
    jitscope_table_free(&tracked->threads);
    free(tracked);
}

void jitscope_tracker_end_processes(struct jitscope_tracker *tracker, uint64_t time) {
    /* Removing an entry may move another into its slot. */
    for (size_t i = 0; i < tracker->processes.capacity; i++) {
        for (struct tracked_process *tracked;
             (tracked = (void *)(uintptr_t)tracker->processes.entries[i].value);) {
            tracked->process.outlives_recording = true;
            end_process(tracker, tracked, time);
        }
    }
    jitscope_table_free(&tracker->processes);
}

struct jitscope_known_threads jitscope_tracker_list_threads(const struct jitscope_tracker *tracker) {
    struct jitscope_known_threads known = {0};
    for (size_t i = 0; i < tracker->processes.capacity; i++) {
        const struct tracked_process *tracked = (void *)(uintptr_t)tracker->processes.entries[i].value;
        for (size_t slot = 0; tracked && slot < tracked->threads.capacity; slot++) {
            const struct jitscope_table_entry *thread = &tracked->threads.entries[slot];
            if (thread->value)
                JITSCOPE_MUST_APPEND(
                    &known.list, (struct jitscope_known_thread){tracked->process.pid, (pid_t)thread->key});
        }
    }
    return known;
}

static struct tracked_process *find_or_add(struct jitscope_tracker *tracker, pid_t pid) {
    struct tracked_process *tracked = find(tracker, pid);
    if (!tracked) {
        tracked = jitscope_must_allocate(1, sizeof *tracked);
        tracked->process = (struct jitscope_process){.pid = pid, .inner_pid = pid, .owner = geteuid()};
        jitscope_must_succeed(jitscope_table_put(&tracker->processes, (uint32_t)pid, (uintptr_t)tracked));
    }
    return tracked;
}

static void name_thread(struct jitscope_tracker *tracker, const struct jitscope_trace_event *event,
                        const char *name) {
    char *whole = jitscope_must_have(strdup(name));
    jitscope_text_drop_cut_character(whole); /* the kernel keeps 15 bytes */
    name = jitscope_must_have(jitscope_strings_intern(&tracker->names, whole));
    free(whole);
    struct jitscope_table *threads = &find_or_add(tracker, event->pid)->threads;
    if (jitscope_table_get_pointer(threads, (uint32_t)event->tid) == name)
        return;
    jitscope_must_succeed(jitscope_table_put(threads, (uint32_t)event->tid, (uintptr_t)name));
    jitscope_writer_thread(tracker->writer, event->pid, event->tid, name);
}

static void start_afresh(struct jitscope_tracker *tracker, struct tracked_process *tracked, uint64_t time,
                         pid_t parent) {
    pid_t pid = tracked->process.pid;
    jitscope_code_events_forget_process(tracker->code, pid);
    tracked->process.started = time;
    jitscope_table_free(&tracked->threads);
    jitscope_process_refresh(&tracked->process);
    jitscope_writer_process(tracker->writer, time, pid, parent);
    if (tracker->inspector)
        jitscope_inspector_start(tracker->inspector, &tracked->process, parent);
    jitscope_queue_add(tracker->queue,
                       &(struct jitscope_queue_item){
                           .kind = JITSCOPE_QUEUE_START, .time = time, .pid = pid, .parent = parent});
}

static void advise(struct jitscope_tracker *tracker, struct tracked_process *tracked, const char *advice) {
    tracked->advice = advice;
    if (advice)
        jitscope_writer_advice(tracker->writer, tracked->process.pid, advice);
}

static void on_present(struct jitscope_tracker *tracker, const struct jitscope_trace_event *event) {
    if (!find(tracker, event->pid)) {
        struct tracked_process *tracked = find_or_add(tracker, event->pid);
        start_afresh(tracker, tracked, event->time, 0);
        JITSCOPE_TELL_SOURCES(tracker->sources, attached, &tracked->process)
    }
    name_thread(tracker, event, event->name);
}

static void on_fork(struct jitscope_tracker *tracker, const struct jitscope_trace_event *event) {
    struct tracked_process *parent = find_or_add(tracker, event->parent.pid);
    const char *name = jitscope_table_get_pointer(&parent->threads, (uint32_t)event->parent.tid);
    if (!name)
        name = "";
    if (event->pid == event->parent.pid) {
        name_thread(tracker, event, name);
        return;
    }
    struct tracked_process *namesake = find(tracker, event->pid); /* only if its exit was lost */
    if (namesake)
        end_process(tracker, namesake, event->time);
    struct tracked_process *child = find_or_add(tracker, event->pid);
    child->process.owner = parent->process.owner;
    advise(tracker, child, parent->advice);
    start_afresh(tracker, child, event->time, event->parent.pid);
    name_thread(tracker, event, name);
    JITSCOPE_TELL_SOURCES(tracker->sources, forked, &child->process, &parent->process)
}

static void on_exec(struct jitscope_tracker *tracker, const struct jitscope_trace_event *event) {
    struct tracked_process *tracked = find(tracker, event->pid);
    if (tracked)
        JITSCOPE_TELL_SOURCES(tracker->sources, process_ended, &tracked->process, event->time, false)
    tracked = find_or_add(tracker, event->pid);
    tracked->advice = NULL;
    start_afresh(tracker, tracked, event->time, 0);
    name_thread(tracker, event, event->name);
}

static void on_thread_exit(struct jitscope_tracker *tracker, const struct jitscope_trace_event *event) {
    struct tracked_process *tracked = find(tracker, event->pid);
    if (!tracked || !jitscope_table_remove(&tracked->threads, (uint32_t)event->tid))
        return;
    if (tracked->threads.count == 0) {
        end_process(tracker, tracked, event->time);
    } else if (event->tid != 0) {
        jitscope_writer_exit(tracker->writer, event->time, event->pid, event->tid);
        jitscope_queue_add(tracker->queue,
                           &(struct jitscope_queue_item){JITSCOPE_QUEUE_THREAD_EXIT, event->time, event->pid,
                                                         .tid = event->tid});
    }
}

static void on_mapping(struct jitscope_tracker *tracker, const struct jitscope_trace_event *event) {
    const struct jitscope_mapping *mapping = &event->mapping;
    struct tracked_process *tracked = find_or_add(tracker, event->pid);
    if (!jitscope_table_get(&tracked->threads, (uint32_t)event->tid))
        name_thread(tracker, event, ""); /* its start was lost */
    const char *advice = jitscope_runtimes_recognise(tracker->runtimes, &tracked->process, mapping);
    if (advice)
        advise(tracker, tracked, advice);
    tracked->process.map_is_ours = jitscope_runtimes_have_claimed_map(tracker->runtimes, event->pid);
    if (!mapping->is_anonymous_part)
        JITSCOPE_TELL_SOURCES(tracker->sources, mapped, &tracked->process, mapping, event->time)

    struct jitscope_queue_item item = {.kind = JITSCOPE_QUEUE_REGION, .time = event->time, .pid = event->pid};
    item.region = jitscope_binary_files_region(&tracker->binaries, &tracked->process, mapping, event->time);
    if (tracker->inspector)
        jitscope_inspector_map(tracker->inspector, &tracked->process, item.region, event->time);
    jitscope_queue_add(tracker->queue, &item);
}

static void on_sample(struct jitscope_tracker *tracker, const struct jitscope_trace_event *event) {
    struct jitscope_queue_item item = {.kind = JITSCOPE_QUEUE_SAMPLE,
                                       .time = event->time,
                                       .pid = event->pid,
                                       .tid = event->tid,
                                       .sample = event->sample};
    if (tracker->inspector)
        item.inspection = jitscope_inspector_take(tracker->inspector, event);
    jitscope_queue_add(tracker->queue, &item);
}

void jitscope_tracker_take(struct jitscope_tracker *tracker, const struct jitscope_trace_event *event) {
    jitscope_binary_files_sweep(&tracker->binaries, event->time);
    switch (event->kind) {
    case JITSCOPE_TRACE_SAMPLE:
        on_sample(tracker, event);
        break;
    case JITSCOPE_TRACE_MAPPING:
        on_mapping(tracker, event);
        break;
    case JITSCOPE_TRACE_PRESENT:
        on_present(tracker, event);
        break;
    case JITSCOPE_TRACE_FORK:
        on_fork(tracker, event);
        break;
    case JITSCOPE_TRACE_EXEC:
        on_exec(tracker, event);
        break;
    case JITSCOPE_TRACE_RENAME:
        name_thread(tracker, event, event->name);
        break;
    case JITSCOPE_TRACE_EXIT:
        on_thread_exit(tracker, event);
        break;
    case JITSCOPE_TRACE_LOST:
        jitscope_writer_lost(tracker->writer, event->lost_samples);
        break;
    case JITSCOPE_TRACE_NOTE:
        jitscope_writer_note(tracker->writer, event->sentence);
        break;
    }
}
