#include "profiler/samplers/perf/perf_events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/must.h"
#include "profiler/samplers/perf/perf_trace.h"
#include "profiler/samplers/perf/refusal.h"

enum {
    /* An ordinary user may lock 512 KB for each online CPU, and usually 8 MB more. */
    LARGEST_RING = 4 << 20,
    SMALLEST_RING = 256 * 1024,
    ALL_RINGS = 128 << 20,
};

static int open_event(struct perf_event_attr attributes, pid_t tid, int cpu) {
    int fd = (int)syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static struct perf_event_attr idle_attributes(void) {
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .sample_type =
                                        PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                    .sample_id_all = 1,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

/* Not `cycles`: those are no measure of time, and the kernel keeps adjusting their period. */
static struct perf_event_attr clock_attributes(uint64_t period) {
    struct perf_event_attr attributes = idle_attributes();
    attributes.config = PERF_COUNT_SW_CPU_CLOCK;
    attributes.sample_period = period;
    attributes.inherit = 1;
    attributes.wakeup_events = 1;
    attributes.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
                              PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = jitscope_perf_trace_register_mask(jitscope_arch_native());
    attributes.sample_stack_user = JITSCOPE_STACK_COPY_SIZE;
    return attributes;
}

static int try_attributes(struct perf_event_attr attributes) {
    int fd = open_event(attributes, 0, -1);
    return fd < 0 ? fd : close(fd);
}

static int choose_attributes(struct jitscope_perf_events *events, uint64_t period) {
    struct perf_event_attr *attributes = &events->attributes;
    *attributes = clock_attributes(period);
    attributes->mmap = attributes->mmap2 = attributes->comm = attributes->comm_exec = attributes->task =
        attributes->context_switch = 1;
    attributes->exclude_kernel = 0;
    if (try_attributes(*attributes) == 0)
        return 0;
    attributes->exclude_kernel = attributes->exclude_callchain_kernel = 1;
    return try_attributes(*attributes);
}

/* ---- Rings ---- */

static void remove_cpus(struct jitscope_perf_events *events, size_t first) {
    while (events->cpus.count > first) {
        struct jitscope_perf_cpu *cpu = events->cpus.items[--events->cpus.count];
        jitscope_perf_ring_unmap(&cpu->ring);
        close(cpu->fd);
        free(cpu);
    }
}

static bool has_cpu(const struct jitscope_perf_events *events, int number) {
    for (size_t i = 0; i < events->cpus.count; i++)
        if (events->cpus.items[i]->number == number)
            return true;
    return false;
}

static int add_cpus(struct jitscope_perf_events *events, size_t ring_size) {
    size_t first = events->cpus.count;
    int result = 0;
    for (int number = 0; number < JITSCOPE_MAX_CPUS && result == 0; number++) {
        if (!jitscope_cpus_have(&events->allowed, number) || has_cpu(events, number))
            continue;
        int fd = open_event(idle_attributes(), 0, number);
        if (fd < 0) {
            result = fd == -ENODEV ? 0 : fd; /* it has just gone offline */
            continue;
        }
        struct jitscope_perf_cpu *cpu = jitscope_must_allocate(1, sizeof *cpu);
        *cpu = (struct jitscope_perf_cpu){number, .fd = fd};
        JITSCOPE_MUST_APPEND(&events->cpus, cpu);
        result = jitscope_perf_ring_map(&cpu->ring, fd, ring_size);
    }
    if (result < 0)
        remove_cpus(events, first);
    return result;
}

int jitscope_perf_events_widen(struct jitscope_perf_events *events) {
    size_t count = (size_t)CPU_COUNT_S(sizeof events->allowed, events->allowed.parts);
    for (size_t size = events->ring_size;; size /= 2) {
        int result = size == SMALLEST_RING || size * count <= ALL_RINGS ? add_cpus(events, size) : -ENOMEM;
        if (result == 0)
            events->ring_size = size;
        if ((result != -ENOMEM && result != -EPERM) || size == SMALLEST_RING)
            return result;
    }
}

int jitscope_perf_events_open(struct jitscope_perf_events *events, uint64_t period, pid_t target,
                              struct jitscope_error *error) {
    *events =
        (struct jitscope_perf_events){.allowed = jitscope_cpus_allowed(target), .ring_size = LARGEST_RING};
    int result = choose_attributes(events, period);
    if (result < 0)
        return jitscope_perf_refusal_explain(result, error);
    result = jitscope_perf_events_widen(events);
    if (result < 0)
        return jitscope_error_set(error, result, "cannot map the sample buffers (%s); %s", strerror(-result),
                                  result == -EMFILE ? "raise `ulimit -n`"
                                                    : "end other profilers or raise `ulimit -l`");
    return 0;
}

void jitscope_perf_events_close(struct jitscope_perf_events *events) {
    for (size_t i = 0; i < events->open.count; i++)
        close(events->open.items[i]);
    remove_cpus(events, 0);
    free(events->open.items);
    free(events->cpus.items);
}

/* ---- Threads ---- */

static int add_events(const struct jitscope_perf_events *events, struct perf_event_attr attributes, pid_t tid,
                      size_t first_cpu, jitscope_perf_descriptors *descriptors) {
    for (size_t i = first_cpu; i < events->cpus.count; i++) {
        int fd = open_event(attributes, tid, events->cpus.items[i]->number);
        if (fd < 0)
            return fd;
        JITSCOPE_MUST_APPEND(descriptors, fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, events->cpus.items[i]->fd) < 0)
            return -errno;
    }
    return 0;
}

int jitscope_perf_events_add(struct jitscope_perf_events *events, pid_t tid, size_t first_cpu,
                             enum jitscope_following following) {
    struct perf_event_attr attributes = events->attributes;
    attributes.disabled = attributes.enable_on_exec = following == JITSCOPE_FOLLOW_FROM_EXEC;
    return add_events(events, attributes, tid, first_cpu, &events->open);
}

int jitscope_perf_events_add_clock(const struct jitscope_perf_events *events, pid_t tid, uint64_t period,
                                   jitscope_perf_descriptors *descriptors) {
    struct perf_event_attr attributes = clock_attributes(period);
    attributes.disabled = 0;
    attributes.exclude_kernel = attributes.exclude_callchain_kernel = events->attributes.exclude_kernel;
    return add_events(events, attributes, tid, 0, descriptors);
}

/* It does that only if they have inherited all of the thread's events. */
int jitscope_perf_events_anchor(pid_t tid) {
    return open_event(idle_attributes(), tid, -1);
}
