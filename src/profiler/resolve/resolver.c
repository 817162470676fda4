#include "profiler/resolve/resolver.h"

#include <sys/queue.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/resolve/running_program.h"
#include "profiler/resolve/sample_copy.h"
#include "profiler/resolve/thread_stacks.h"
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
    struct jitscope_thread_stacks stacks;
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
    struct jitscope_stack_writer output;
};

/* The result lasts until the next call. */
static const struct jitscope_unwound *unwind(struct jitscope_resolver *resolver, struct process *process,
                                             const struct jitscope_queue_item *item) {
    struct jitscope_code_view view = jitscope_running_program_view(&process->program, item->time);
    return jitscope_unwind_history_unwind(
        resolver->history, process->program.loaded.serial, item->tid,
        &(struct jitscope_unwind_job){&view, &item->sample, item->time, NULL});
}

/* Takes over the item's inspection. */
static struct jitscope_inspection *weave(struct process *process, const struct jitscope_queue_item *item,
                                         const struct jitscope_unwound *unwound) {
    struct jitscope_code_view view = jitscope_running_program_view(&process->program, item->time);
    struct jitscope_strands strands = {.sample = &item->sample, .unwound = unwound, .view = &view};
    if (item->inspection) {
        strands.heap_reader = item->inspection->reader;
        strands.heap = item->inspection->heap;
    }
    struct jitscope_inspection *woven = jitscope_inspection_weave(&strands);
    jitscope_inspection_destroy(item->inspection);
    return woven;
}

static bool needs_unwinding(const struct jitscope_queue_item *item) {
    return item->kind == JITSCOPE_QUEUE_SAMPLE && item->sample.source == JITSCOPE_STACK_GIVEN &&
           (!item->inspection || item->inspection->reader);
}

/* For a sample, or for the exit of its thread. `unwound` is NULL unless it needs unwinding. */
static void finish_item(struct process *process, const struct jitscope_queue_item *item,
                        const struct jitscope_unwound *unwound) {
    if (item->kind == JITSCOPE_QUEUE_THREAD_EXIT)
        jitscope_thread_stacks_forget(&process->stacks, item->tid);
    else
        jitscope_thread_stacks_write(&process->stacks, item,
                                     unwound ? weave(process, item, unwound) : item->inspection);
}

static size_t waiting_size(const struct jitscope_queue_item *item) {
    return sizeof(struct waiting_sample) + jitscope_sample_copy_size(&item->sample);
}

static void stop_waiting(struct jitscope_resolver *resolver, struct waiting_sample *sample) {
    TAILQ_REMOVE(&resolver->waiting, sample, among_all);
    TAILQ_REMOVE(&sample->process->waiting, sample, in_process);
    resolver->waiting_bytes -= waiting_size(&sample->item);
    finish_item(sample->process, &sample->item,
                needs_unwinding(&sample->item) ? unwind(resolver, sample->process, &sample->item) : NULL);
    free(sample);
}

static void stop_waiting_before(struct jitscope_resolver *resolver, struct waiting_samples *list,
                                uint64_t time) {
    while (!TAILQ_EMPTY(list) && TAILQ_FIRST(list)->item.time < time)
        stop_waiting(resolver, TAILQ_FIRST(list));
}

/* A repeat must follow the sample that it repeats, and precede the next. */
static bool must_keep_its_turn(const struct jitscope_queue_item *item) {
    return item->kind == JITSCOPE_QUEUE_THREAD_EXIT || item->sample.source != JITSCOPE_STACK_GIVEN ||
           jitscope_measure_weight(item->sample.measure) == 0;
}

static void take_sample(struct jitscope_resolver *resolver, struct process *process,
                        const struct jitscope_queue_item *item) {
    const struct jitscope_unwound *unwound = needs_unwinding(item) ? unwind(resolver, process, item) : NULL;
    bool must_wait = (unwound && unwound->lacks_unwind_data && process->program.writes_jitdump) ||
                     (!TAILQ_EMPTY(&process->waiting) && must_keep_its_turn(item));
    if (!must_wait) {
        finish_item(process, item, unwound);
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
    jitscope_thread_stacks_free(&process->stacks);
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
        process->stacks = (struct jitscope_thread_stacks){&resolver->output, .program = &process->program};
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

/* The kernel's count of a process's last moments comes after its exit. */
static void take_thread_item(struct jitscope_resolver *resolver, const struct jitscope_queue_item *item) {
    if (needs_unwinding(item) || item->inspection ||
        jitscope_table_get(&resolver->processes, (uint32_t)item->pid))
        take_sample(resolver, process_of(resolver, item->pid), item);
    else if (item->kind == JITSCOPE_QUEUE_SAMPLE)
        jitscope_thread_stacks_write(&(struct jitscope_thread_stacks){.output = &resolver->output}, item,
                                     NULL);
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
    case JITSCOPE_QUEUE_THREAD_EXIT:
        take_thread_item(resolver, item);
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
    jitscope_source_maps_sweep(&resolver->output.source_maps);
    if (jitscope_writer_is_segment_full(resolver->writer))
        jitscope_writer_begin_segment(resolver->writer, oldest_unwritten(resolver, time));
}

struct jitscope_resolver *jitscope_resolver_create(struct jitscope_writer *writer) {
    struct jitscope_resolver *resolver = jitscope_must_allocate(1, sizeof *resolver);
    resolver->writer = resolver->output.kernel.writer = writer;
    resolver->history = jitscope_unwind_history_create();
    TAILQ_INIT(&resolver->waiting);
    return resolver;
}

void jitscope_resolver_destroy(struct jitscope_resolver *resolver) {
    for (size_t i = 0; i < resolver->processes.capacity; i++)
        free_process(resolver, (void *)(uintptr_t)resolver->processes.entries[i].value);
    jitscope_table_free(&resolver->processes);
    jitscope_generated_maps_free(&resolver->generated);
    jitscope_source_maps_finish(&resolver->output.source_maps, resolver->writer);
    jitscope_kernel_frames_free(&resolver->output.kernel);
    jitscope_unwind_history_destroy(resolver->history);
    free(resolver);
}
