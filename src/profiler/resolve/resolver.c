#include "profiler/resolve/resolver.h"

#include <sys/queue.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/resolve/bodies.h"
#include "profiler/resolve/running_program.h"
#include "profiler/resolve/sample_copy.h"
#include "profiler/unwind/history.h"

/* A JIT may buffer its jitdump for seconds. A sample that wants unwind data waits for it, within these
 * limits. */
#define MAX_WAIT (10 * JITSCOPE_SECOND)
enum { MAX_WAITING_BYTES = 16 << 20 };

struct waiting_sample {
    TAILQ_ENTRY(waiting_sample) among_all, in_process;
    struct process *process;
    struct jitscope_queue_item item;
    uint64_t words[];
};

TAILQ_HEAD(waiting_samples, waiting_sample); /* oldest first */

struct process {
    struct jitscope_running_program program;
    struct waiting_samples waiting;
};

struct jitscope_resolver {
    struct jitscope_writer *writer;
    struct jitscope_unwind_history *history;
    struct jitscope_table processes; /* by pid */
    struct jitscope_generated_maps generated;
    uint64_t last_serial;
    struct waiting_samples waiting;
    size_t waiting_bytes;

    struct jitscope_raw_frame frames[JITSCOPE_MAX_STACK_DEPTH];
};

/* The result lasts until the next call. */
static const struct jitscope_unwound *unwind(struct jitscope_resolver *resolver, struct process *process,
                                             const struct jitscope_queue_item *item) {
    struct jitscope_code_view view = jitscope_running_program_view(&process->program, item->time);
    return jitscope_unwind_history_unwind(
        resolver->history, process->program.loaded.serial, item->tid,
        &(struct jitscope_unwind_job){&view, &item->sample, item->time, NULL});
}

static void write_frames(struct jitscope_resolver *resolver, const struct jitscope_queue_item *item,
                         size_t count, bool cut_short) {
    struct jitscope_raw_sample sample = {item->time, item->pid,        item->tid, item->sample.measure,
                                         cut_short,  resolver->frames, count};
    jitscope_writer_sample(resolver->writer, &sample);
}

static void write_inspected(struct jitscope_resolver *resolver, struct process *process,
                            const struct jitscope_queue_item *item,
                            const struct jitscope_inspection *inspection) {
    jitscope_running_program_view(&process->program, item->time);
    bool sampled = true;
    for (size_t i = 0; i < inspection->count; i++) {
        struct jitscope_mixed_frame frame = inspection->frames[i];
        resolver->frames[i] =
            frame.body
                ? jitscope_bodies_frame(resolver->writer, item->pid, item->time,
                                        (struct jitscope_vm_frame){frame.body, (uint32_t)frame.position},
                                        sampled)
                : jitscope_running_program_frame(&process->program, frame.position, sampled);
        sampled &= frame.body && frame.body->description.is_interpreted;
    }
    write_frames(resolver, item, inspection->count, inspection->cut_short);
}

static void write_unwound(struct jitscope_resolver *resolver, struct process *process,
                          const struct jitscope_queue_item *item, const struct jitscope_unwound *unwound) {
    if (item->inspection) {
        struct jitscope_code_view view = jitscope_running_program_view(&process->program, item->time);
        struct jitscope_inspection *woven =
            jitscope_inspection_weave(&(struct jitscope_strands){.sample = &item->sample,
                                                                 .unwound = unwound,
                                                                 .view = &view,
                                                                 .heap_reader = item->inspection->reader,
                                                                 .heap = item->inspection->heap});
        write_inspected(resolver, process, item, woven);
        jitscope_inspection_destroy(woven);
        jitscope_inspection_destroy(item->inspection);
        return;
    }
    size_t count = 0;
    if (item->sample.kernel_code)
        resolver->frames[count++] = (struct jitscope_raw_frame){item->sample.kernel_code, 0};
    for (size_t i = 0; i < unwound->count && count < JITSCOPE_MAX_STACK_DEPTH; i++, count++)
        resolver->frames[count] =
            jitscope_running_program_frame(&process->program, unwound->frames[i].address, count == 0);
    write_frames(resolver, item, count, unwound->cut_short);
}

static size_t waiting_size(const struct jitscope_queue_item *item) {
    return sizeof(struct waiting_sample) + jitscope_sample_copy_size(&item->sample);
}

static void stop_waiting(struct jitscope_resolver *resolver, struct waiting_sample *sample) {
    TAILQ_REMOVE(&resolver->waiting, sample, among_all);
    TAILQ_REMOVE(&sample->process->waiting, sample, in_process);
    resolver->waiting_bytes -= waiting_size(&sample->item);
    write_unwound(resolver, sample->process, &sample->item, unwind(resolver, sample->process, &sample->item));
    free(sample);
}

static void stop_waiting_before(struct jitscope_resolver *resolver, struct waiting_samples *list,
                                uint64_t time) {
    while (!TAILQ_EMPTY(list) && TAILQ_FIRST(list)->item.time < time)
        stop_waiting(resolver, TAILQ_FIRST(list));
}

static void take_sample(struct jitscope_resolver *resolver, struct process *process,
                        const struct jitscope_queue_item *item) {
    if (item->inspection && !item->inspection->reader) {
        write_inspected(resolver, process, item, item->inspection);
        jitscope_inspection_destroy(item->inspection);
        return;
    }
    const struct jitscope_unwound *unwound = unwind(resolver, process, item);
    if (!unwound->lacks_unwind_data || !process->program.writes_jitdump) {
        write_unwound(resolver, process, item, unwound);
        return;
    }
    struct waiting_sample *sample = jitscope_must_have(malloc(waiting_size(item)));
    *sample = (struct waiting_sample){.process = process, .item = *item};
    jitscope_sample_copy(&sample->item.sample, sample->words);
    TAILQ_INSERT_TAIL(&resolver->waiting, sample, among_all);
    TAILQ_INSERT_TAIL(&process->waiting, sample, in_process);
    resolver->waiting_bytes += waiting_size(item);
    while (resolver->waiting_bytes > MAX_WAITING_BYTES)
        stop_waiting(resolver, TAILQ_FIRST(&resolver->waiting));
}

static void free_process(struct jitscope_resolver *resolver, struct process *process) {
    if (!process)
        return;
    stop_waiting_before(resolver, &process->waiting, UINT64_MAX);
    jitscope_loaded_code_deinit(&process->program.loaded);
    free(process);
}

static void end_process(struct jitscope_resolver *resolver, pid_t pid) {
    free_process(resolver, (void *)(uintptr_t)jitscope_table_remove(&resolver->processes, (uint32_t)pid));
}

static struct process *process_of(struct jitscope_resolver *resolver, pid_t pid) {
    struct process *process = jitscope_table_get_pointer(&resolver->processes, (uint32_t)pid);
    if (!process) {
        process = jitscope_must_allocate(1, sizeof *process);
        process->program = (struct jitscope_running_program){
            .writer = resolver->writer,
            .loaded = {.serial = ++resolver->last_serial, .memory.pid = pid},
            .generated = &resolver->generated};
        TAILQ_INIT(&process->waiting);
        jitscope_must_succeed(jitscope_table_put(&resolver->processes, (uint32_t)pid, (uintptr_t)process));
    }
    return process;
}

static void start_process(struct jitscope_resolver *resolver, const struct jitscope_queue_item *item) {
    end_process(resolver, item->pid);
    const struct process *parent = jitscope_table_get_pointer(&resolver->processes, (uint32_t)item->parent);
    struct jitscope_running_program *program = &process_of(resolver, item->pid)->program;
    program->started = item->time;
    jitscope_generated_maps_start(&resolver->generated, item->pid, item->parent, item->time);
    if (parent)
        jitscope_loaded_code_inherit(&program->loaded, &parent->program.loaded);
}

static void take_region(struct jitscope_resolver *resolver, struct process *process,
                        struct jitscope_region region) {
    if (jitscope_address_space_would_change_a_binary(&process->program.loaded.space, region))
        stop_waiting_before(resolver, &process->waiting, UINT64_MAX);
    process->program.writes_jitdump |= region.is_jitdump;
    jitscope_loaded_code_map(&process->program.loaded, region);
}

/* Samples from before the event must not see its effect; and if it is from a jitdump, all they waited for has
 * come. */
static void take_code(struct jitscope_resolver *resolver, struct process *process,
                      const struct jitscope_queue_item *item) {
    if (item->time < process->program.started) {
        jitscope_generated_destroy(item->code);
        return;
    }
    stop_waiting_before(resolver, &process->waiting, item->time);
    if (item->kind == JITSCOPE_QUEUE_LOAD)
        jitscope_generated_maps_load(&resolver->generated, item->code);
    else if (item->kind == JITSCOPE_QUEUE_MOVE)
        jitscope_generated_maps_move(&resolver->generated, item->code);
    else
        jitscope_generated_maps_unload(&resolver->generated, item->code);
}

/* The time of the oldest sample that is still to be written, given that no other is older than `time`. */
static uint64_t oldest_unwritten(const struct jitscope_resolver *resolver, uint64_t time) {
    return TAILQ_EMPTY(&resolver->waiting) ? time
                                           : JITSCOPE_MIN(time, TAILQ_FIRST(&resolver->waiting)->item.time);
}

void jitscope_resolver_take(struct jitscope_resolver *resolver, const struct jitscope_queue_item *item) {
    switch (item->kind) {
    case JITSCOPE_QUEUE_START:
        start_process(resolver, item);
        break;
    case JITSCOPE_QUEUE_REGION:
        take_region(resolver, process_of(resolver, item->pid), item->region);
        break;
    case JITSCOPE_QUEUE_LOAD:
    case JITSCOPE_QUEUE_MOVE:
    case JITSCOPE_QUEUE_UNLOAD:
        take_code(resolver, process_of(resolver, item->pid), item);
        break;
    case JITSCOPE_QUEUE_SAMPLE:
        take_sample(resolver, process_of(resolver, item->pid), item);
        break;
    case JITSCOPE_QUEUE_EXIT:
        end_process(resolver, item->pid);
        jitscope_generated_maps_exit(&resolver->generated, item->pid, item->time);
        break;
    }
    /* A JIT may load and unload megabytes of objects between two advances. */
    if (item->kind == JITSCOPE_QUEUE_UNLOAD)
        jitscope_generated_maps_trim(&resolver->generated, oldest_unwritten(resolver, item->time));
}

void jitscope_resolver_advance(struct jitscope_resolver *resolver, uint64_t time) {
    if (time > MAX_WAIT)
        stop_waiting_before(resolver, &resolver->waiting, time - MAX_WAIT);
    if (time == UINT64_MAX)
        return;
    jitscope_generated_maps_trim(&resolver->generated, oldest_unwritten(resolver, time));
    if (jitscope_writer_is_segment_full(resolver->writer))
        jitscope_writer_begin_segment(resolver->writer, oldest_unwritten(resolver, time));
}

struct jitscope_resolver *jitscope_resolver_create(struct jitscope_writer *writer) {
    struct jitscope_resolver *resolver = jitscope_must_allocate(1, sizeof *resolver);
    resolver->writer = writer;
    resolver->history = jitscope_unwind_history_create();
    TAILQ_INIT(&resolver->waiting);
    return resolver;
}

void jitscope_resolver_destroy(struct jitscope_resolver *resolver) {
    for (size_t i = 0; i < resolver->processes.capacity; i++)
        free_process(resolver, (void *)(uintptr_t)resolver->processes.entries[i].value);
    jitscope_table_free(&resolver->processes);
    jitscope_generated_maps_free(&resolver->generated);
    jitscope_unwind_history_destroy(resolver->history);
    free(resolver);
}
