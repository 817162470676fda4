/* Sampling with perf_event_open. The kernel maps a ring for an inherited event only if it is bound to one
 * CPU, so each CPU has two: one for samples, and one for mappings, forks and exits, which must wake the
 * recorder at once while the process can still be looked at. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "record/recorder.h"
#include "record/samplers/perf_records.h"
#include "record/samplers/perf_ring.h"

enum {
    STACK_COPY_SIZE = 32 * 1024,
    NEWS_RING_SIZE = 128 * 1024,
    /* An ordinary user may lock 512 KB for each CPU, and usually 8 MB more. */
    LARGEST_SAMPLE_RING = 4 << 20,
    SMALLEST_SAMPLE_RING = 256 * 1024,
    ALL_SAMPLE_RINGS = 128 << 20,
};

/* One fixed period aliases with a program that has a period of its own. The rate is therefore split between
   two clocks in the ratio 1 : √2, which no one period can keep step with; and, unlike random intervals, these
   still cover time evenly. */
static const double clock_shares[] = {0.41421356, 0.58578644};

struct cpu {
    struct jitscope_perf_ring news;
    struct jitscope_perf_ring samples;
    int news_fd;
    int samples_fd;
};

struct event {
    int fd;
    int ring_fd; /* the event whose ring it writes to */
    bool takes_samples;
};

struct perf_sampler {
    struct jitscope_sampler sampler;
    struct perf_event_attr sampling;
    struct perf_event_attr news;
    struct cpu *cpus;
    int cpu_count;
    JITSCOPE_ARRAY(struct event) events;
    uint64_t lost_samples; /* those already reported */
};

static int open_event(struct perf_event_attr *attributes, pid_t pid, int cpu) {
    int fd = (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static struct perf_event_attr common_attributes(void) {
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = PERF_TYPE_SOFTWARE,
                                    .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                    .sample_id_all = 1,
                                    .disabled = 1,
                                    .enable_on_exec = 1,
                                    .inherit = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .exclude_callchain_kernel = 1,
                                    .watermark = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

static struct perf_event_attr clock_attributes(const struct perf_sampler *perf, size_t clock) {
    struct perf_event_attr attributes = perf->sampling;
    double rate = perf->sampler.frequency * clock_shares[clock];
    attributes.freq = attributes.type == PERF_TYPE_HARDWARE;
    if (attributes.freq)
        attributes.sample_freq = (uint64_t)rate + 1;
    else
        attributes.sample_period = (uint64_t)((double)JITSCOPE_SECOND / rate);
    return attributes;
}

/* An offline CPU has no events. */
static bool is_offline(int result) {
    return result == -ENODEV;
}

/* On a processor with two kinds of core, an event may open on only some of them. */
static int try_on_every_cpu(const struct perf_sampler *perf) {
    struct perf_event_attr attributes = clock_attributes(perf, 0);
    int result = -ENODEV;
    for (int cpu = 0; cpu < perf->cpu_count; cpu++) {
        int fd = open_event(&attributes, 0, cpu);
        if (is_offline(fd))
            continue;
        if (fd < 0)
            return fd;
        result = close(fd);
    }
    return result;
}

static int choose_event(struct perf_sampler *perf) {
    static const struct {
        const char *name;
        uint32_t type;
        uint64_t config;
    } choices[] = {{"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
                   {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK}};
    int result = -1;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(choices) && result < 0; i++) {
        perf->sampler.name = choices[i].name;
        perf->sampling.type = choices[i].type;
        perf->sampling.config = choices[i].config;
        perf->sampling.read_format = PERF_FORMAT_LOST;
        result = try_on_every_cpu(perf);
        if (result == -EINVAL) { /* before Linux 6.0 */
            perf->sampling.read_format = 0;
            result = try_on_every_cpu(perf);
        }
    }
    return result;
}

/* The first event on a CPU gets the ring, and later ones write to it. */
static int add_event(struct perf_sampler *perf, struct perf_event_attr attributes, pid_t pid, int cpu,
                     int *ring_fd) {
    int fd = open_event(&attributes, pid, cpu);
    if (fd < 0)
        return fd;
    if (*ring_fd < 0)
        *ring_fd = fd;
    JITSCOPE_MUST_APPEND(&perf->events, (struct event){fd, *ring_fd, attributes.sample_period != 0});
    return 0;
}

static int map_sample_rings(struct perf_sampler *perf, size_t size) {
    int result = 0;
    for (int i = 0; i < perf->cpu_count && result == 0; i++)
        if (perf->cpus[i].samples_fd >= 0)
            result = jitscope_perf_ring_map(&perf->cpus[i].samples, perf->cpus[i].samples_fd, size);
    for (int i = 0; i < perf->cpu_count && result < 0; i++)
        jitscope_perf_ring_unmap(&perf->cpus[i].samples);
    return result;
}

static int map_rings(struct perf_sampler *perf, struct jitscope_recorder *recorder) {
    for (int i = 0; i < perf->cpu_count; i++) {
        struct cpu *cpu = &perf->cpus[i];
        if (cpu->news_fd < 0)
            continue;
        int result = jitscope_perf_ring_map(&cpu->news, cpu->news_fd, NEWS_RING_SIZE);
        if (result < 0)
            return result;
        jitscope_recorder_watch(recorder, cpu->news_fd);
        jitscope_recorder_watch(recorder, cpu->samples_fd);
    }
    int result = -ENOMEM;
    for (size_t size = LARGEST_SAMPLE_RING; size >= SMALLEST_SAMPLE_RING && result < 0; size /= 2)
        if (size == SMALLEST_SAMPLE_RING || size * (size_t)perf->cpu_count <= ALL_SAMPLE_RINGS)
            result = map_sample_rings(perf, size);
    return result;
}

static int follow_child(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, pid_t pid,
                        struct jitscope_error *error) {
    struct perf_sampler *perf = (struct perf_sampler *)sampler;
    int result = 0;
    for (int i = 0; i < perf->cpu_count && (result == 0 || is_offline(result)); i++) {
        result = add_event(perf, perf->news, pid, i, &perf->cpus[i].news_fd);
        for (size_t clock = 0; clock < JITSCOPE_COUNT_OF(clock_shares) && result == 0; clock++)
            result = add_event(perf, clock_attributes(perf, clock), pid, i, &perf->cpus[i].samples_fd);
    }
    if (result < 0 && !is_offline(result))
        return jitscope_error_set(error, result, "cannot sample the program: %s%s", strerror(-result),
                                  result == -EMFILE ? "; raise `ulimit -n`" : "");
    result = map_rings(perf, recorder);
    if (result < 0)
        return jitscope_error_set(
            error, result, "cannot map the sample buffers: %s; end other profilers or raise `ulimit -l`",
            strerror(-result));
    for (size_t i = 0; i < perf->events.count; i++) {
        const struct event *event = &perf->events.items[i];
        if (event->fd != event->ring_fd && ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, event->ring_fd) < 0)
            return jitscope_error_set(error, -errno, "cannot share a sample buffer: %s", strerror(errno));
    }
    return 0;
}

static void pass_on_news(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event) {
    if (event->kind == JITSCOPE_TRACE_LOST)
        jitscope_recorder_note(recorder,
                               "The recorder fell behind and missed some mappings or new processes, so "
                               "some code may be unnamed or misnamed.");
    else
        jitscope_recorder_trace(recorder, event);
}

/* Returns the ring's oldest event that is of use, leaving it in the ring. */
static const struct perf_event_header *peek_news(struct perf_sampler *perf, struct jitscope_perf_ring *ring,
                                                 struct jitscope_trace_event *event_out) {
    const struct perf_event_header *record;
    while ((record = jitscope_perf_ring_peek(ring)) &&
           !jitscope_perf_record_parse(&perf->news, record, event_out))
        jitscope_perf_ring_drop(ring, record);
    return record;
}

/* Merges the CPUs' rings by time. What came after `now` waits, since its cause may be in a ring already
 * passed. */
static void drain_news(struct perf_sampler *perf, struct jitscope_recorder *recorder, uint64_t now) {
    for (;;) {
        struct jitscope_perf_ring *oldest_ring = NULL;
        const struct perf_event_header *oldest_record = NULL;
        struct jitscope_trace_event oldest = {.time = now}, event;
        for (int i = 0; i < perf->cpu_count; i++) {
            const struct perf_event_header *record = peek_news(perf, &perf->cpus[i].news, &event);
            if (record && event.time <= oldest.time) {
                oldest_ring = &perf->cpus[i].news;
                oldest_record = record;
                oldest = event;
            }
        }
        if (!oldest_ring)
            return;
        pass_on_news(recorder, &oldest);
        jitscope_perf_ring_drop(oldest_ring, oldest_record);
    }
}

static void drain_samples(struct perf_sampler *perf, struct jitscope_recorder *recorder,
                          struct jitscope_perf_ring *ring) {
    for (const struct perf_event_header *record; (record = jitscope_perf_ring_peek(ring));) {
        struct jitscope_trace_event event;
        if (record->type == PERF_RECORD_THROTTLE)
            jitscope_recorder_note(recorder, "The kernel throttled sampling. Try a lower rate (-F).");
        if (jitscope_perf_record_parse(&perf->sampling, record, &event)) {
            if (event.kind == JITSCOPE_TRACE_LOST)
                perf->lost_samples += event.lost_samples;
            jitscope_recorder_trace(recorder, &event);
        }
        jitscope_perf_ring_drop(ring, record);
    }
}

static void drain(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, uint64_t now) {
    struct perf_sampler *perf = (struct perf_sampler *)sampler;
    drain_news(perf, recorder, now);
    for (int i = 0; i < perf->cpu_count; i++)
        drain_samples(perf, recorder, &perf->cpus[i].samples);
}

/* The kernel reports a loss with the next record that fits, so a loss at the very end has to be asked for. */
static void report_last_losses(const struct perf_sampler *perf, struct jitscope_recorder *recorder) {
    uint64_t lost = 0;
    for (size_t i = 0; i < perf->events.count; i++) {
        struct {
            uint64_t count, lost;
        } totals;
        if (perf->events.items[i].takes_samples &&
            read(perf->events.items[i].fd, &totals, sizeof totals) == sizeof totals)
            lost += totals.lost;
    }
    if (lost > perf->lost_samples)
        jitscope_recorder_trace(recorder,
                                &(struct jitscope_trace_event){.kind = JITSCOPE_TRACE_LOST,
                                                               .lost_samples = lost - perf->lost_samples});
}

static void finish(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder) {
    struct perf_sampler *perf = (struct perf_sampler *)sampler;
    for (size_t i = 0; i < perf->events.count; i++)
        ioctl(perf->events.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
    if (recorder) {
        drain(sampler, recorder, UINT64_MAX);
        report_last_losses(perf, recorder);
    }
    for (int i = 0; i < perf->cpu_count; i++) {
        jitscope_perf_ring_unmap(&perf->cpus[i].news);
        jitscope_perf_ring_unmap(&perf->cpus[i].samples);
    }
    for (size_t i = 0; i < perf->events.count; i++)
        close(perf->events.items[i].fd);
    free(perf->events.items);
    free(perf->cpus);
    free(perf);
}

int jitscope_perf_sampler_create(unsigned frequency, struct jitscope_error *error,
                                 struct jitscope_sampler **sampler_out) {
    struct perf_sampler *perf = jitscope_must_allocate(1, sizeof *perf);
    perf->sampler = (struct jitscope_sampler){
        .frequency = frequency, .follow_child = follow_child, .drain = drain, .finish = finish};
    perf->cpu_count = get_nprocs_conf();
    perf->cpus = jitscope_must_allocate((size_t)perf->cpu_count, sizeof *perf->cpus);
    for (int i = 0; i < perf->cpu_count; i++)
        perf->cpus[i].news_fd = perf->cpus[i].samples_fd = -1;

    perf->news = common_attributes();
    perf->news.config = PERF_COUNT_SW_DUMMY;
    perf->news.mmap = perf->news.mmap2 = perf->news.comm = perf->news.comm_exec = perf->news.task = 1;
    perf->news.wakeup_watermark = 1;

    /* With no watermark of ours, a sample ring wakes the recorder when it is half full. */
    perf->sampling = common_attributes();
    perf->sampling.sample_type |=
        PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    perf->sampling.sample_regs_user = jitscope_perf_register_mask();
    perf->sampling.sample_stack_user = STACK_COPY_SIZE;

    int result = choose_event(perf);
    if (result < 0) {
        finish(&perf->sampler, NULL);
        return jitscope_error_set(error, result,
                                  "perf_event_open was refused (%s); allow it with `sudo sysctl "
                                  "kernel.perf_event_paranoid=2` or, in a container, with --cap-add PERFMON",
                                  strerror(-result));
    }
    *sampler_out = &perf->sampler;
    return 0;
}
