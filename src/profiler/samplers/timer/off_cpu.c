#include "profiler/samplers/timer/off_cpu.h"

#include "base/clock.h"

static void give(void *context, const struct jitscope_trace_event *event) {
    struct jitscope_tracees *tracees = context;
    if (event->kind != JITSCOPE_TRACE_SAMPLE || event->sample.source != JITSCOPE_STACK_GIVEN) {
        jitscope_link_send(&tracees->link, event);
        return;
    }
    struct jitscope_tracee *tracee = jitscope_tracees_find(tracees, event->tid);
    struct jitscope_maps_scan *scan = &tracee->process->scan;
    if (jitscope_maps_scan_is_due_for_wait(scan, event->sample.registers[JITSCOPE_REGISTER_IP], event->time))
        jitscope_maps_scan_take(scan, jitscope_procfs_open(event->pid, event->tid, "maps"), event,
                                &tracees->link);
    /* Or the wait would get the stack of the one before. */
    if (!jitscope_link_send(&tracees->link, event))
        tracee->watch.has_stack = false;
}

void jitscope_off_cpu_init(struct jitscope_tracees *tracees) {
    tracees->watcher.give = give;
    tracees->watcher.context = tracees;
    tracees->watcher.snapshotter = &tracees->snapshotter;
    tracees->watcher.room = &tracees->room;
}

/* A thread that we hold is not waiting for anything of its own. */
static struct jitscope_schedule schedule_of(const struct jitscope_tracee *tracee) {
    struct jitscope_schedule schedule = tracee->meter.latest;
    schedule.queued_time += tracee->time_held;
    return schedule;
}

void jitscope_off_cpu_begin(struct jitscope_tracee *tracee) {
    tracee->watch = jitscope_wait_watch_begin(tracee->process->pid, tracee->tid, jitscope_clock_now(),
                                              schedule_of(tracee));
}

void jitscope_off_cpu_look(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    bool is_in_our_stop = tracee->meter.stat.state == 't' && !tracee->is_suspended;
    bool may_stop_meanwhile = tracee->meter.stat.state == 'R' && jitscope_tracee_stops_at_calls(tracee) &&
                              !tracee->watch.is_waiting;
    if (tracees->link.samples_waits && !is_in_our_stop && !may_stop_meanwhile)
        jitscope_wait_watch_look(&tracees->watcher, &tracee->watch, jitscope_clock_now(),
                                 schedule_of(tracee));
}

void jitscope_off_cpu_look_on_way_to_stop(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    if (!tracees->link.samples_waits || !jitscope_meter_read_stat(&tracee->meter) ||
        tracee->meter.stat.state != 'D')
        return;
    jitscope_meter_read(&tracee->meter);
    jitscope_off_cpu_look(tracees, tracee);
}

void jitscope_off_cpu_end(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    if (!tracees->link.samples_waits || tracee->process->awaits_exec)
        return;
    jitscope_wait_watch_end(&tracees->watcher, &tracee->watch, jitscope_clock_now(), schedule_of(tracee));
    jitscope_off_cpu_begin(tracee);
}
