#include "profiler/samplers/perf/perf_events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/samplers/perf/perf_trace.h"

enum {
    SIDE_BAND_RING_SIZE = 128 * 1024,
    /* An ordinary user may lock 512 KB for each CPU, and usually 8 MB more. */
    LARGEST_SAMPLE_RING = 4 << 20,
    SMALLEST_SAMPLE_RING = 256 * 1024,
    ALL_SAMPLE_RINGS = 128 << 20,
};

/* One fixed period aliases with a program that has a period of its own. The rate is therefore split between
   two clocks in the ratio 1 : √2, which no one period can keep step with; and, unlike random intervals, these
   still cover time evenly. */
static const double clock_shares[] = {
    [JITSCOPE_PERF_FIRST_CLOCK] = 0.41421356, [JITSCOPE_PERF_SECOND_CLOCK] = 0.58578644};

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
                                    .exclude_callchain_kernel = 1,
                                    .watermark = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

static struct perf_event_attr attributes_for(const struct jitscope_perf_events *events,
                                             enum jitscope_perf_role role) {
    if (role == JITSCOPE_PERF_SIDE_BAND)
        return events->side_band;
    struct perf_event_attr attributes = events->sampling;
    double rate = events->frequency * clock_shares[role];
    attributes.sample_period = (uint64_t)((double)JITSCOPE_SECOND / rate);
    return attributes;
}

static bool is_offline(int result) {
    return result == -ENODEV;
}

static int try_on_every_cpu(const struct jitscope_perf_events *events) {
    int result = -ENODEV;
    for (int cpu = 0; cpu < events->cpu_count; cpu++) {
        int fd = open_event(attributes_for(events, JITSCOPE_PERF_FIRST_CLOCK), 0, cpu);
        if (is_offline(fd))
            continue;
        if (fd < 0)
            return fd;
        result = close(fd);
    }
    return result;
}

/* Not `cycles`: the kernel keeps adjusting its period, so its samples stand for unequal times. */
static int choose_clock(struct jitscope_perf_events *events) {
    events->sampling.config = PERF_COUNT_SW_CPU_CLOCK;
    events->sampling.read_format = PERF_FORMAT_LOST;
    int result = try_on_every_cpu(events);
    if (result != -EINVAL)
        return result;
    events->sampling.read_format = 0; /* before Linux 6.0 */
    return try_on_every_cpu(events);
}

/* Each record wakes whoever waits for its ring: the recorder for side-band records, an escort for samples. */
static int open_outputs(struct jitscope_perf_cpu *cpu, int number) {
    struct perf_event_attr eager = idle_attributes();
    eager.wakeup_watermark = 1;
    cpu->side_band.fd = open_event(eager, 0, number);
    if (cpu->side_band.fd < 0)
        return is_offline(cpu->side_band.fd) ? 0 : cpu->side_band.fd;
    cpu->samples.fd = open_event(eager, 0, number);
    return cpu->samples.fd < 0
               ? cpu->samples.fd
               : jitscope_perf_ring_map(&cpu->side_band.ring, cpu->side_band.fd, SIDE_BAND_RING_SIZE);
}

static void close_output(struct jitscope_perf_output *output) {
    jitscope_perf_ring_unmap(&output->ring);
    if (output->fd >= 0)
        close(output->fd);
}

static int map_sample_rings(struct jitscope_perf_events *events, size_t size) {
    int result = 0;
    for (int i = 0; i < events->cpu_count && result == 0; i++)
        if (events->cpus[i].samples.fd >= 0)
            result = jitscope_perf_ring_map(&events->cpus[i].samples.ring, events->cpus[i].samples.fd, size);
    for (int i = 0; i < events->cpu_count && result < 0; i++)
        jitscope_perf_ring_unmap(&events->cpus[i].samples.ring);
    events->sample_ring_size = size;
    return result;
}

static int map_rings(struct jitscope_perf_events *events) {
    for (int i = 0; i < events->cpu_count; i++) {
        int result = open_outputs(&events->cpus[i], i);
        if (result < 0)
            return result;
    }
    int result = -ENOMEM;
    for (size_t size = LARGEST_SAMPLE_RING; size >= SMALLEST_SAMPLE_RING && result < 0; size /= 2)
        if (size == SMALLEST_SAMPLE_RING || size * (size_t)events->cpu_count <= ALL_SAMPLE_RINGS)
            result = map_sample_rings(events, size);
    return result;
}

int jitscope_perf_events_open(struct jitscope_perf_events *events, unsigned frequency,
                              struct jitscope_error *error) {
    *events = (struct jitscope_perf_events){.frequency = frequency,
                                            .sampling = idle_attributes(),
                                            .side_band = idle_attributes(),
                                            .cpu_count = get_nprocs_conf()};
    events->cpus = jitscope_must_allocate((size_t)events->cpu_count, sizeof *events->cpus);
    for (int i = 0; i < events->cpu_count; i++)
        events->cpus[i].side_band.fd = events->cpus[i].samples.fd = -1;

    events->side_band.inherit = events->sampling.inherit = 1;
    events->side_band.mmap = events->side_band.mmap2 = events->side_band.comm = events->side_band.comm_exec =
        events->side_band.task = 1;
    events->sampling.sample_type |=
        PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    events->sampling.sample_regs_user = jitscope_perf_trace_register_mask(jitscope_arch_native());
    events->sampling.sample_stack_user = JITSCOPE_STACK_COPY_SIZE;

    int result = choose_clock(events);
    if (result < 0)
        return jitscope_error_set(error, result,
                                  "perf_event_open was refused (%s); allow it with `sudo sysctl "
                                  "kernel.perf_event_paranoid=2` or, in a container, with --cap-add PERFMON",
                                  strerror(-result));
    result = map_rings(events);
    if (result < 0)
        return jitscope_error_set(error, result, "cannot map the sample buffers (%s); %s", strerror(-result),
                                  result == -EMFILE ? "raise `ulimit -n`"
                                                    : "end other profilers or raise `ulimit -l`");
    return 0;
}

void jitscope_perf_events_close(struct jitscope_perf_events *events) {
    for (size_t i = 0; i < events->open.count; i++)
        close(events->open.items[i].fd);
    for (int i = 0; i < events->cpu_count; i++) {
        close_output(&events->cpus[i].side_band);
        close_output(&events->cpus[i].samples);
    }
    jitscope_table_free(&events->index_by_id);
    free(events->open.items);
    free(events->cpus);
}

static int add_event(struct jitscope_perf_events *events, pid_t tid, int cpu, enum jitscope_perf_role role,
                     enum jitscope_following following) {
    struct perf_event_attr attributes = attributes_for(events, role);
    attributes.disabled = attributes.enable_on_exec = following == JITSCOPE_FOLLOW_FROM_EXEC;
    int fd = open_event(attributes, tid, cpu);
    if (fd < 0)
        return fd;
    JITSCOPE_MUST_APPEND(&events->open, (struct jitscope_perf_event){fd, role});
    int output_fd =
        role == JITSCOPE_PERF_SIDE_BAND ? events->cpus[cpu].side_band.fd : events->cpus[cpu].samples.fd;
    uint64_t id;
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, output_fd) < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0)
        return -errno;
    jitscope_must_succeed(jitscope_table_put(&events->index_by_id, id, events->open.count));
    return 0;
}

int jitscope_perf_events_add(struct jitscope_perf_events *events, pid_t tid,
                             enum jitscope_following following) {
    int result = 0;
    for (unsigned role = 0; role < JITSCOPE_PERF_ROLES; role++)
        for (int cpu = 0; cpu < events->cpu_count && result == 0; cpu++)
            if (events->cpus[cpu].side_band.fd >= 0)
                result = add_event(events, tid, cpu, role, following);
    return result;
}

enum jitscope_perf_role jitscope_perf_events_role(const struct jitscope_perf_events *events, uint64_t id) {
    uint64_t number = jitscope_table_get(&events->index_by_id, id);
    return number ? events->open.items[number - 1].role : JITSCOPE_PERF_SIDE_BAND;
}

void jitscope_perf_events_disable(const struct jitscope_perf_events *events) {
    for (size_t i = 0; i < events->open.count; i++)
        ioctl(events->open.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t jitscope_perf_events_count_lost(const struct jitscope_perf_events *events) {
    uint64_t lost = 0;
    for (size_t i = 0; i < events->open.count; i++) {
        struct {
            uint64_t count, lost;
        } totals;
        const struct jitscope_perf_event *event = &events->open.items[i];
        if (event->role != JITSCOPE_PERF_SIDE_BAND &&
            read(event->fd, &totals, sizeof totals) == sizeof totals)
            lost += totals.lost;
    }
    return lost;
}
