#include "profiler/inspect/inspector.h"

#include "base/clock.h"
#include "base/must.h"
#include "profiler/inspect/companions.h"
#include "profiler/inspect/reading.h"

/* While a VM is busy, its samples are read within this time. */
#define PATIENCE (3 * JITSCOPE_MILLISECOND)
/* Or within this, if their captures hold all their frames: each wake-up costs the program a little. */
#define PATIENCE_WITH_CAPTURES (15 * JITSCOPE_MILLISECOND)
#define BUSY_FOR JITSCOPE_SECOND

struct inspected {
    struct jitscope_instance_host host;
    JITSCOPE_ARRAY(struct jitscope_instance *) instances;
    uint64_t started;
    bool has_own_pids;
    bool has_plan;
    bool has_exited;
};

struct jitscope_inspector {
    struct jitscope_writer *writer;
    struct jitscope_plans *plans;
    struct jitscope_companions companions;
    struct jitscope_reading *reading; /* NULL until a VM is sampled */
    struct jitscope_table processes;  /* by pid */
    JITSCOPE_ARRAY(pid_t) exited;     /* whose last samples may be still to come */
    JITSCOPE_ARRAY(pid_t) awaited;    /* whose VM has just been mapped */
    uint64_t last_serial;
    uint64_t busy_until, capturing_until;
    bool allows_switches;
};

static struct inspected *find(const struct jitscope_inspector *inspector, pid_t pid) {
    return jitscope_table_get_pointer(&inspector->processes, (uint32_t)pid);
}

static void free_process(struct jitscope_inspector *inspector, struct inspected *process) {
    if (!process)
        return;
    if (process->has_plan)
        jitscope_plans_withdraw(inspector->plans, process->host.memory.pid);
    for (size_t i = 0; i < process->instances.count; i++)
        jitscope_instance_destroy(process->instances.items[i]);
    free(process->instances.items);
    jitscope_loaded_code_deinit(&process->host.code);
    free(process);
}

static void forget(struct jitscope_inspector *inspector, pid_t pid) {
    free_process(inspector, (void *)(uintptr_t)jitscope_table_remove(&inspector->processes, (uint32_t)pid));
}

struct jitscope_inspector *jitscope_inspector_create(struct jitscope_writer *writer,
                                                     struct jitscope_plans *plans, bool allows_switches) {
    struct jitscope_inspector *inspector = jitscope_must_allocate(1, sizeof *inspector);
    inspector->writer = writer;
    inspector->plans = plans;
    inspector->allows_switches = allows_switches;
    return inspector;
}

void jitscope_inspector_destroy(struct jitscope_inspector *inspector) {
    if (!inspector)
        return;
    for (size_t i = 0; i < inspector->processes.capacity; i++)
        free_process(inspector, (void *)(uintptr_t)inspector->processes.entries[i].value);
    jitscope_table_free(&inspector->processes);
    jitscope_reading_destroy(inspector->reading);
    jitscope_companions_free(&inspector->companions);
    free(inspector->exited.items);
    free(inspector->awaited.items);
    free(inspector);
}

/* ---- Processes ---- */

static struct inspected *add(struct jitscope_inspector *inspector, const struct jitscope_process *given) {
    forget(inspector, given->pid);
    struct inspected *process = jitscope_must_allocate(1, sizeof *process);
    process->host = (struct jitscope_instance_host){
        .writer = inspector->writer,
        .code = {.serial = ++inspector->last_serial, .memory.pid = given->pid},
        .memory.pid = given->pid,
        .allows_switches = inspector->allows_switches};
    process->started = given->started;
    process->has_own_pids = given->inner_pid != given->pid;
    jitscope_must_succeed(
        jitscope_table_put(&inspector->processes, (uint32_t)given->pid, (uintptr_t)process));
    return process;
}

static void add_instance(struct jitscope_inspector *inspector, struct inspected *process,
                         const struct jitscope_vm_reader *reader, struct jitscope_binary *binary,
                         uint64_t time) {
    for (size_t i = 0; i < process->instances.count; i++)
        if (process->instances.items[i]->binary == binary)
            return;
    JITSCOPE_MUST_APPEND(&process->instances, jitscope_instance_create(reader, binary, &process->host));
    JITSCOPE_MUST_APPEND(&inspector->awaited, process->host.memory.pid);
    inspector->busy_until = JITSCOPE_MAX(inspector->busy_until, time + BUSY_FOR);
}

void jitscope_inspector_start(struct jitscope_inspector *inspector, const struct jitscope_process *process,
                              pid_t parent) {
    struct inspected *child = add(inspector, process);
    const struct inspected *forked = find(inspector, parent);
    if (!forked)
        return;
    jitscope_loaded_code_inherit(&child->host.code, &forked->host.code);
    for (size_t i = 0; i < forked->instances.count; i++) {
        const struct jitscope_instance *instance = forked->instances.items[i];
        /* Most children of a VM only exec, so the others wait for a sample unless that needs a capture. */
        if (instance->reader->capture && !instance->reader->needs_capture)
            add_instance(inspector, child, instance->reader, instance->binary, process->started);
        else
            JITSCOPE_MUST_APPEND(&child->instances,
                                 jitscope_instance_create(instance->reader, instance->binary, &child->host));
    }
}

void jitscope_inspector_map(struct jitscope_inspector *inspector, const struct jitscope_process *process,
                            struct jitscope_region region, uint64_t time) {
    struct inspected *inspected = find(inspector, process->pid);
    if (!inspected)
        inspected = add(inspector, process);
    const struct jitscope_companion *companion =
        region.binary && jitscope_binary_mapped_image(region.binary)
            ? jitscope_companions_find(&inspector->companions, region.binary, time)
            : NULL;
    region.binary = companion ? jitscope_binary_retain(companion->binary) : NULL;
    jitscope_loaded_code_map(&inspected->host.code, region);
    if (companion && companion->reader)
        add_instance(inspector, inspected, companion->reader, companion->binary, time);
}

void jitscope_inspector_exit(struct jitscope_inspector *inspector, pid_t pid) {
    struct inspected *process = find(inspector, pid);
    if (!process)
        return;
    process->has_exited = true;
    JITSCOPE_MUST_APPEND(&inspector->exited, pid);
}

/* ---- Readers ---- */

static void publish_plan(struct jitscope_inspector *inspector, struct inspected *process) {
    struct jitscope_process_plan plan = {.pid = process->host.memory.pid,
                                         .has_own_pids = process->has_own_pids};
    const struct jitscope_instance *on_heap =
        jitscope_reading_heap_instance(process->instances.items, process->instances.count);
    if (on_heap) {
        plan.reader = on_heap->reader;
        plan.reader->plan(on_heap->state, &plan.plan);
    }
    process->has_plan = jitscope_plans_publish(inspector->plans, &plan);
    if (!process->has_plan)
        jitscope_writer_note(inspector->writer,
                             "More than 2,048 processes ran a VM at once, so some lack frames.");
}

/* Returns a bit for each stage that one of its VMs is at. */
static unsigned try_opening(struct jitscope_inspector *inspector, struct inspected *process) {
    unsigned stages = 0;
    for (size_t i = 0; i < process->instances.count; i++) {
        struct jitscope_instance *instance = process->instances.items[i];
        if (instance->stage == JITSCOPE_INSTANCE_AWAITED && jitscope_instance_try_opening(instance))
            publish_plan(inspector, process);
        stages |= 1U << instance->stage;
    }
    return stages;
}

static bool has_frames_on_stack(const struct inspected *process) {
    for (size_t i = 0; i < process->instances.count; i++)
        if (process->instances.items[i]->reader->step)
            return true;
    return false;
}

struct jitscope_inspection *jitscope_inspector_take(struct jitscope_inspector *inspector,
                                                    const struct jitscope_trace_event *event) {
    struct inspected *process = find(inspector, event->pid);
    if (!process || process->instances.count == 0 || event->time < process->started ||
        !(event->sample.known_registers & 1U << JITSCOPE_REGISTER_SP))
        return NULL;
    process->host.memory.tid = event->tid;
    process->host.code.memory.time = event->time;
    if (!(try_opening(inspector, process) & 1U << JITSCOPE_INSTANCE_OPEN))
        return NULL;
    uint64_t *until = has_frames_on_stack(process) ? &inspector->busy_until : &inspector->capturing_until;
    *until = JITSCOPE_MAX(*until, event->time + BUSY_FOR);
    if (!inspector->reading)
        inspector->reading = jitscope_reading_create();
    return jitscope_reading_take(inspector->reading, process->instances.items, process->instances.count,
                                 event);
}

/* A VM is opened ahead of its first sample, so that this too has a snapshot. */
static void open_awaited(struct jitscope_inspector *inspector, uint64_t time) {
    size_t kept = 0;
    for (size_t i = 0; i < inspector->awaited.count; i++) {
        pid_t pid = inspector->awaited.items[i];
        struct inspected *process = find(inspector, pid);
        if (!process)
            continue;
        process->host.code.memory.time = time;
        if (try_opening(inspector, process) & 1U << JITSCOPE_INSTANCE_AWAITED &&
            time < process->started + BUSY_FOR)
            inspector->awaited.items[kept++] = pid;
    }
    inspector->awaited.count = kept;
}

void jitscope_inspector_advance(struct jitscope_inspector *inspector, uint64_t time) {
    for (; inspector->exited.count > 0; inspector->exited.count--) {
        pid_t pid = inspector->exited.items[inspector->exited.count - 1];
        const struct inspected *process = find(inspector, pid);
        if (process && process->has_exited)
            forget(inspector, pid);
    }
    open_awaited(inspector, time);
    jitscope_companions_sweep(&inspector->companions, time);
}

uint64_t jitscope_inspector_patience(const struct jitscope_inspector *inspector, uint64_t time) {
    if (time < inspector->busy_until)
        return PATIENCE;
    return time < inspector->capturing_until ? PATIENCE_WITH_CAPTURES : UINT64_MAX;
}
