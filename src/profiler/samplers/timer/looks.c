#include "profiler/samplers/timer/looks.h"

#include "base/clock.h"
#include "base/must.h"
#include "profiler/process/process.h"
#include "profiler/samplers/timer/leak_check.h"
#include "profiler/samplers/timer/off_cpu.h"
#include "profiler/samplers/timer/payments.h"

#define DORMANT_AFTER (100 * JITSCOPE_MILLISECOND)

/* A thread whose samples are in doubt waits for its turn with the tracer, unless it owes this much. */
#define LONGEST_WAIT_FOR_A_TURN (40 * JITSCOPE_MILLISECOND)

enum {
    /* A thread that works in brief bursts is caught only if it is looked at before they show in any count. */
    KEPT_AWAKE = 16,
    TURNS_FOR_EACH_TICK = 32,
    CROWD = 32,              /* of threads in one process */
    LAPS_FOR_EACH_TURN = 16, /* in a crowd */
    SEARCH_SPACING = 50,     /* as a multiple of what one costs */
};

static bool should_stop(const struct jitscope_tracee *tracee, const struct jitscope_tick *tick) {
    if (tracee->repair.stage != JITSCOPE_REPAIR_NONE)
        return false;
    return tracee->doubted_until <= tick->time || tracee->meter.stat.cpu == tick->cpu ||
           tracee->meter.owed >= LONGEST_WAIT_FOR_A_TURN;
}

static void look_at(struct jitscope_looks *looks, struct jitscope_tracees *tracees,
                    struct jitscope_tracee *tracee, const struct jitscope_tick *tick) {
    struct jitscope_meter *meter = &tracee->meter;
    if (tracee->is_exiting || tracee->process->awaits_exec || tracee->process->leak_checker)
        return;
    if (tracee->is_interrupted) {
        jitscope_off_cpu_look_on_way_to_stop(tracees, tracee);
        return;
    }
    bool is_running = jitscope_meter_is_running(meter, tick->time);
    jitscope_tracees_notice(tracees, tracee);
    jitscope_off_cpu_look(tracees, tracee);
    jitscope_payments_write_off(tracees, tracee);
    if (is_running && should_stop(tracee, tick)) {
        jitscope_tracees_interrupt(tracees, tracee);
        tracee->found_running = tracee->is_interrupted ? jitscope_clock_now() : 0;
        looks->has_neighbour |= meter->stat.cpu == tick->cpu;
        tracee->may_be_preempted = tick->has_preempted && meter->stat.cpu == tick->cpu;
    }
    if (tracee->process->scan.has_leak_checker)
        jitscope_leak_check_expect(tracees, tracee->process);
    /* Judged only at a look, or a late tick would take every busy thread for a sleeping one. */
    bool is_idle = meter->last_active + DORMANT_AFTER <= tick->time;
    if (!is_idle || tracees->awake_count > KEPT_AWAKE)
        jitscope_tracees_set_dormant(tracees, tracee, is_idle);
}

/* ---- Crowds ---- */

/* Before any of the threads' own counts, so that it cannot be ahead of those. */
static void read_clocks(struct jitscope_looks *looks, const struct jitscope_tracees *tracees) {
    looks->crowded.count = 0;
    for (size_t i = 0; i < tracees->processes.capacity && tracees->list.count >= CROWD; i++) {
        struct jitscope_traced_process *process = (void *)(uintptr_t)tracees->processes.entries[i].value;
        if (!process)
            continue;
        process->clock = 0;
        if (process->thread_count >= CROWD && !TAILQ_EMPTY(&process->dormant))
            process->clock = (int64_t)jitscope_process_cpu_time(process->pid);
        if (process->clock)
            JITSCOPE_MUST_APPEND(&looks->crowded, process);
    }
}

static int64_t unexplained_time(const struct jitscope_traced_process *process) {
    return process->clock - (int64_t)process->measured - process->unmeasured;
}

static void search(struct jitscope_looks *looks, struct jitscope_tracees *tracees,
                   struct jitscope_traced_process *process, const struct jitscope_tick *tick) {
    struct jitscope_tracee *tracee = TAILQ_FIRST(&process->dormant);
    while (tracee && unexplained_time(process) > 0) {
        struct jitscope_tracee *next = TAILQ_NEXT(tracee, queue);
        look_at(looks, tracees, tracee, tick);
        tracee = next;
    }
    /* The rest is that of threads which have ended. */
    process->unmeasured += JITSCOPE_MAX(unexplained_time(process), 0);
}

static void search_crowds(struct jitscope_looks *looks, struct jitscope_tracees *tracees,
                          const struct jitscope_tick *tick) {
    for (size_t i = 0; i < looks->crowded.count; i++) {
        struct jitscope_traced_process *process = looks->crowded.items[i];
        if (unexplained_time(process) <= 0)
            continue;
        if (looks->searches_paid_until > tick->time + JITSCOPE_SECOND) {
            process->clock = 0; /* so its threads take their turns like any other */
            continue;
        }
        uint64_t start = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID);
        search(looks, tracees, process, tick);
        looks->searches_paid_until = JITSCOPE_MAX(looks->searches_paid_until, tick->time) +
                                     SEARCH_SPACING * (jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID) - start);
    }
}

/* ---- Ticks ---- */

/* Where hundreds of busy threads keep us from a CPU, a turn could take minutes to come round. */
static void take_turns(struct jitscope_looks *looks, struct jitscope_tracees *tracees,
                       const struct jitscope_tick *tick) {
    size_t left = tick->is_overdue ? SIZE_MAX : TURNS_FOR_EACH_TICK;
    if (looks->turn == 0 || tick->is_overdue) {
        looks->turn = 0;
        looks->lap_began = tick->time;
    }
    for (; looks->turn < tracees->list.count && left > 0; looks->turn++, left--) {
        struct jitscope_tracee *tracee = tracees->list.items[looks->turn];
        if (tracee->is_dormant &&
            (!tracee->process->clock || (looks->turn + looks->lap_count) % LAPS_FOR_EACH_TURN == 0))
            look_at(looks, tracees, tracee, tick);
    }
    if (looks->turn < tracees->list.count)
        return;
    looks->turn = 0;
    looks->lap_count++;
    tracees->link.progress->measured = tracees->measured;
    tracees->link.progress->measured_until = looks->lap_began;
}

void jitscope_looks_take(struct jitscope_looks *looks, struct jitscope_tracees *tracees,
                         const struct jitscope_tick *tick) {
    looks->has_neighbour = false;
    if (!tick->is_for_the_young)
        read_clocks(looks, tracees);
    for (struct jitscope_tracee *tracee = TAILQ_FIRST(&tracees->awake), *next; tracee; tracee = next) {
        next = TAILQ_NEXT(tracee, queue);
        if (!tick->is_for_the_young || jitscope_payments_is_young(tracee))
            look_at(looks, tracees, tracee, tick);
    }
    if (!tick->is_for_the_young) {
        search_crowds(looks, tracees, tick);
        take_turns(looks, tracees, tick);
    }
    tracees->ticked_at = tick->time;
    tracees->tick_length = jitscope_clock_now() - tick->time;
}
