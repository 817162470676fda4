#include "profiler/resolve/thread_stacks.h"

#include "base/must.h"
#include "profiler/resolve/bodies.h"

struct kept_stack {
    struct jitscope_inspection *in_program;              /* or NULL */
    JITSCOPE_ARRAY(struct jitscope_raw_frame) in_kernel; /* innermost first */
};

struct thread {
    struct kept_stack running, waiting;
    bool has_run_unseen; /* since `running` */
};

static void free_thread(struct thread *thread) {
    if (!thread)
        return;
    jitscope_inspection_destroy(thread->running.in_program);
    jitscope_inspection_destroy(thread->waiting.in_program);
    free(thread->running.in_kernel.items);
    free(thread->waiting.in_kernel.items);
    free(thread);
}

void jitscope_thread_stacks_free(struct jitscope_thread_stacks *stacks) {
    for (size_t i = 0; i < stacks->threads.capacity; i++)
        free_thread((void *)(uintptr_t)stacks->threads.entries[i].value);
    jitscope_table_free(&stacks->threads);
}

void jitscope_thread_stacks_forget(struct jitscope_thread_stacks *stacks, pid_t tid) {
    free_thread((void *)(uintptr_t)jitscope_table_remove(&stacks->threads, (uint32_t)tid));
}

/* Within an exec, a thread still has the registers of the program that has gone. */
static bool is_between_programs(struct jitscope_running_program *program,
                                const struct jitscope_queue_item *item) {
    return item->sample.kernel_chain_length > 0 && item->sample.chain_length > 0 &&
           !jitscope_address_space_find(&program->loaded.space, item->sample.chain[0]);
}

static const struct kept_stack *keep(struct jitscope_thread_stacks *stacks,
                                     const struct jitscope_queue_item *item,
                                     struct jitscope_inspection *given) {
    const struct jitscope_trace_sample *sample = &item->sample;
    struct thread *thread = jitscope_table_get_pointer(&stacks->threads, (uint32_t)item->tid);
    if (!thread) {
        thread = jitscope_must_allocate(1, sizeof *thread);
        jitscope_must_succeed(jitscope_table_put(&stacks->threads, (uint32_t)item->tid, (uintptr_t)thread));
    }
    bool is_running = jitscope_state_is_on_cpu(sample->measure.state);
    struct kept_stack *stack = is_running ? &thread->running : &thread->waiting;
    thread->has_run_unseen &= !is_running;
    if (is_between_programs(stacks->program, item)) {
        jitscope_inspection_destroy(given);
        given = NULL;
    }
    jitscope_inspection_destroy(stack->in_program);
    stack->in_program = given;

    size_t length = JITSCOPE_MIN(sample->kernel_chain_length, JITSCOPE_MAX_STACK_DEPTH / 2);
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&stack->in_kernel, length));
    stack->in_kernel.count = jitscope_kernel_frames_name(&stacks->output->kernel, sample->kernel_chain,
                                                         length, stack->in_kernel.items);
    if (sample->kernel_code)
        JITSCOPE_MUST_APPEND(&stack->in_kernel, (struct jitscope_raw_frame){sample->kernel_code, 0});
    return stack;
}

/* NULL if the sample is to have only its mark. */
static const struct kept_stack *recall(struct jitscope_thread_stacks *stacks,
                                       const struct jitscope_queue_item *item) {
    struct thread *thread = jitscope_table_get_pointer(&stacks->threads, (uint32_t)item->tid);
    bool is_running = jitscope_state_is_on_cpu(item->sample.measure.state);
    if (!thread)
        return NULL;
    if (item->sample.source == JITSCOPE_STACK_NONE) {
        thread->has_run_unseen |= is_running;
        return NULL;
    }
    if (item->sample.source == JITSCOPE_STACK_LAST_WAITING)
        return &thread->waiting;
    return thread->has_run_unseen && !is_running ? NULL : &thread->running;
}

/* The innermost that is the program's own, or none. */
static struct jitscope_vm_frame find_program_frame(const struct jitscope_inspection *stack) {
    for (size_t i = 0; stack && i < stack->count; i++) {
        struct jitscope_mixed_frame frame = stack->frames[i];
        if (frame.body && !frame.body->description.is_runtime)
            return (struct jitscope_vm_frame){frame.body, (uint32_t)frame.position};
    }
    return (struct jitscope_vm_frame){0};
}

static void add_program_frames(struct jitscope_thread_stacks *stacks, const struct jitscope_inspection *stack,
                               struct jitscope_raw_sample *sample) {
    struct jitscope_running_program *program = stacks->program;
    jitscope_running_program_view(program, sample->time);
    size_t count = JITSCOPE_MIN(stack->count, JITSCOPE_MAX_STACK_DEPTH - sample->frame_count);
    bool sampled = sample->frame_count == 0;
    /* The program's view counts the sample for this one, so its code is wanted too. */
    const struct jitscope_vm_body *charged = find_program_frame(stack).body;
    for (size_t i = 0; i < count; i++) {
        struct jitscope_mixed_frame frame = stack->frames[i];
        stacks->output->frames[sample->frame_count++] =
            frame.body
                ? jitscope_bodies_frame(program->writer, &stacks->output->source_maps, sample->pid,
                                        sample->tid, sample->time,
                                        (struct jitscope_vm_frame){frame.body, (uint32_t)frame.position},
                                        sampled || frame.body == charged)
                : jitscope_running_program_frame(program, frame.position, sampled);
        sampled &= frame.body && frame.body->description.is_interpreted;
    }
    sample->cut_short = stack->cut_short || count < stack->count;
}

/* The code at each end has run, so its bytes are wanted. */
static void write_branches(struct jitscope_thread_stacks *stacks, const struct jitscope_queue_item *item) {
    struct jitscope_raw_sample sample = {
        item->time,
        item->pid,
        item->tid,
        item->sample.measure,
        .frames = stacks->output->frames,
        .frame_count = JITSCOPE_MIN(item->sample.branch_end_count, JITSCOPE_MAX_STACK_DEPTH)};
    jitscope_running_program_view(stacks->program, item->time);
    for (size_t i = 0; i < sample.frame_count; i++)
        stacks->output->frames[i] =
            jitscope_running_program_frame(stacks->program, item->sample.branch_ends[i], true);
    jitscope_writer_branches(stacks->program->writer, &sample);
}

void jitscope_thread_stacks_write(struct jitscope_thread_stacks *stacks,
                                  const struct jitscope_queue_item *item, struct jitscope_inspection *given) {
    struct jitscope_stack_writer *output = stacks->output;
    const struct kept_stack *stack = given ? keep(stacks, item, given) : recall(stacks, item);
    if (jitscope_measure_weight(item->sample.measure) == 0)
        return;
    if (given && item->sample.branch_end_count)
        write_branches(stacks, item);
    struct jitscope_raw_sample sample = {item->time, item->pid, item->tid, item->sample.measure,
                                         .frames = output->frames};
    if (item->sample.mark)
        output->frames[sample.frame_count++] =
            jitscope_kernel_frames_mark(&output->kernel, item->sample.mark, item->sample.call);
    for (size_t i = 0; stack && !item->sample.mark && i < stack->in_kernel.count; i++)
        output->frames[sample.frame_count++] = stack->in_kernel.items[i];
    if (stack && stack->in_program)
        add_program_frames(stacks, stack->in_program, &sample);
    if (sample.frame_count == 0)
        output->frames[sample.frame_count++] =
            jitscope_kernel_frames_mark(&output->kernel, JITSCOPE_MARK_UNEXPLAINED, 0);
    jitscope_writer_sample(output->kernel.writer, &sample);
    if (jitscope_state_is_on_cpu(sample.measure.state))
        jitscope_source_maps_count(&output->source_maps, find_program_frame(stack ? stack->in_program : NULL),
                                   jitscope_measure_weight(sample.measure));
}
