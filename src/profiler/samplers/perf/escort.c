#include "profiler/samplers/perf/escort.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/must.h"
#include "profiler/inspect/snapshot.h"
#include "profiler/samplers/perf/perf_trace.h"
#include "profiler/samplers/scheduling.h"

enum {
    THREAD_STACK_SIZE = 512 * 1024,
    /* Further samples get no snapshot while this many, or this much, wait for the recorder's thread. */
    MAX_WAITING = 4096,
    MAX_WAITING_BYTES = 16 << 20,
};

struct snapshot {
    uint64_t position;
    pid_t tid;
    uint64_t taken_at;
    bool is_late; /* the thread had run on, so there is no capture */
    struct jitscope_trace_capture capture;
    size_t stack_size; /* 0 if the sample's own copy is all */
    uint64_t words[];  /* those captured, then the stack */
};

struct jitscope_escort {
    const struct perf_event_attr *attributes;
    const struct jitscope_perf_cpu *cpu;
    int call_fd;
    pthread_t thread;
    _Atomic bool may_rest, must_stop;
    _Atomic uint64_t
        passed; /* a position in the ring; UINT64_MAX while the thread rests, or once it has ended */
    _Atomic uint64_t rested_at;

    struct snapshot *waiting[MAX_WAITING];
    _Atomic size_t released, taken; /* counts of snapshots */
    _Atomic size_t waiting_bytes;

    /* For the recorder's thread alone. */
    struct snapshot *lent;

    /* For the escort's thread alone. */
    size_t made; /* those from `released` on may still change */
    struct jitscope_perf_ring ring;
    struct jitscope_snapshotter snapshotter;
    struct jitscope_snapshot_room *room;
};

static struct snapshot *snapshot_at(const struct jitscope_escort *escort, size_t number) {
    return escort->waiting[number % MAX_WAITING];
}

static size_t size_of(const struct jitscope_trace_capture *capture, size_t stack_size) {
    return sizeof(struct snapshot) + capture->word_count * sizeof(uint64_t) + stack_size;
}

/* A thread that was sampled again before its snapshot had run on, whatever its stack looked like. */
static void doubt_previous(struct jitscope_escort *escort, const struct jitscope_trace_event *event) {
    for (size_t number = escort->made; number > escort->released; number--) {
        struct snapshot *previous = snapshot_at(escort, number - 1);
        if (previous->tid == event->tid) {
            previous->is_late |= previous->capture.word_count > 0 && event->time < previous->taken_at;
            return;
        }
    }
}

static void keep(struct jitscope_escort *escort, uint64_t position, const struct jitscope_trace_event *event,
                 bool is_late) {
    const struct jitscope_trace_sample *sample = &event->sample;
    size_t stack_size = sample->stack == escort->room->stack ? sample->stack_size : 0;
    size_t word_count = sample->capture.word_count;
    if (stack_size == 0 && word_count == 0 && !is_late)
        return;
    struct snapshot *snapshot = jitscope_must_have(malloc(size_of(&sample->capture, stack_size)));
    *snapshot = (struct snapshot){.position = position,
                                  .tid = event->tid,
                                  .taken_at = jitscope_clock_now(),
                                  .is_late = is_late,
                                  .capture = sample->capture,
                                  .stack_size = stack_size};
    snapshot->capture.words = memcpy(snapshot->words, escort->room->words, word_count * sizeof(uint64_t));
    memcpy(snapshot->words + word_count, escort->room->stack, stack_size);
    doubt_previous(escort, event);
    escort->waiting_bytes += size_of(&sample->capture, stack_size);
    escort->waiting[escort->made++ % MAX_WAITING] = snapshot;
}

static void look_at(struct jitscope_escort *escort, uint64_t position,
                    const struct perf_event_header *header) {
    struct jitscope_perf_record record;
    struct jitscope_trace_event event;
    if (header->type != PERF_RECORD_SAMPLE || escort->made - escort->taken == MAX_WAITING ||
        escort->waiting_bytes >= MAX_WAITING_BYTES ||
        jitscope_perf_record_parse(escort->attributes, header, &record) <= 0)
        return;
    struct jitscope_process_plan *plan = jitscope_plan_copies_find(&escort->snapshotter.copies, record.pid);
    if (!plan || jitscope_clock_now() > record.time + JITSCOPE_ESCORT_TOO_LATE ||
        !jitscope_perf_trace_convert(jitscope_arch_native(), &record, &event))
        return;
    bool is_in_time = jitscope_snapshotter_take(&escort->snapshotter, plan, false, escort->room, &event);
    keep(escort, position, &event, !is_in_time);
}

/* If that CPU is not ours to use, the snapshots are only a little later. */
static void move_to_cpu(int cpu) {
    cpu_set_t *set = jitscope_must_have(CPU_ALLOC(cpu + 1));
    CPU_ZERO_S(CPU_ALLOC_SIZE(cpu + 1), set);
    CPU_SET_S(cpu, CPU_ALLOC_SIZE(cpu + 1), set);
    sched_setaffinity(0, CPU_ALLOC_SIZE(cpu + 1), set);
    CPU_FREE(set);
}

/* Only root is granted real time, which no number of runnable threads can crowd out. An inherited batch
   policy would never preempt. */
static void ask_to_preempt(void) {
    int policy = sched_getscheduler(0);
    if (policy != SCHED_FIFO && policy != SCHED_RR &&
        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) < 0) {
        sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
        jitscope_scheduling_request_low_latency();
    }
}

static void rest(struct jitscope_escort *escort, uint64_t position) {
    escort->rested_at = position;
    escort->passed = UINT64_MAX;
}

/* Returns whether it stays awake. */
static bool catch_up(struct jitscope_escort *escort) {
    uint64_t position = escort->passed;
    for (const struct perf_event_header *header; (header = jitscope_perf_ring_at(&escort->ring, position));) {
        look_at(escort, position, header);
        position += header->size;
    }
    escort->released = escort->made;
    bool may_rest = escort->may_rest;
    if (may_rest)
        rest(escort, position);
    else
        escort->passed = position;
    return !may_rest;
}

static void *follow_ring(void *argument) {
    struct jitscope_escort *escort = argument;
    move_to_cpu(escort->cpu->number);
    ask_to_preempt();
    struct pollfd watched[] = {{escort->call_fd, POLLIN, 0}, {escort->cpu->fd, POLLIN, 0}};
    while (!escort->must_stop) {
        bool is_awake = escort->passed != UINT64_MAX && catch_up(escort);
        if (poll(watched, is_awake ? JITSCOPE_COUNT_OF(watched) : 1, -1) > 0 && watched[0].revents)
            eventfd_read(escort->call_fd, &(eventfd_t){0});
    }
    if (escort->passed != UINT64_MAX)
        rest(escort, escort->passed);
    return NULL;
}

struct jitscope_escort *jitscope_escort_start(const struct perf_event_attr *attributes,
                                              const struct jitscope_perf_cpu *cpu,
                                              const struct jitscope_plans *plans) {
    struct jitscope_escort *escort = jitscope_must_allocate(1, sizeof *escort);
    escort->attributes = attributes;
    escort->cpu = cpu;
    escort->ring.control = cpu->ring.control;
    escort->passed = escort->ring.control->data_tail;
    escort->snapshotter.copies.plans = plans;
    escort->room = jitscope_must_have(malloc(sizeof *escort->room));
    escort->call_fd = eventfd(0, EFD_CLOEXEC);

    pthread_attr_t options;
    pthread_attr_init(&options);
    pthread_attr_setstacksize(&options, THREAD_STACK_SIZE);
    bool has_started =
        escort->call_fd >= 0 && pthread_create(&escort->thread, &options, follow_ring, escort) == 0;
    pthread_attr_destroy(&options);
    if (has_started)
        return escort;
    jitscope_escort_destroy(escort);
    return NULL;
}

void jitscope_escort_stop(struct jitscope_escort *escort) {
    if (!escort)
        return;
    escort->must_stop = true;
    eventfd_write(escort->call_fd, 1);
    pthread_join(escort->thread, NULL);
}

void jitscope_escort_destroy(struct jitscope_escort *escort) {
    if (!escort)
        return;
    for (size_t i = escort->taken; i < escort->made; i++)
        free(snapshot_at(escort, i));
    if (escort->call_fd >= 0)
        close(escort->call_fd);
    jitscope_plan_copies_free(&escort->snapshotter.copies);
    free(escort->ring.joined);
    free(escort->lent);
    free(escort->room);
    free(escort);
}

void jitscope_escort_let_rest(struct jitscope_escort *escort) {
    escort->may_rest = true;
}

void jitscope_escort_wake(struct jitscope_escort *escort, uint64_t position) {
    escort->may_rest = false;
    if (escort->passed != UINT64_MAX)
        return;
    escort->passed = JITSCOPE_MAX(position, escort->rested_at);
    eventfd_write(escort->call_fd, 1);
}

bool jitscope_escort_has_seen(const struct jitscope_escort *escort, uint64_t position) {
    uint64_t passed = escort->passed;
    return position < (passed == UINT64_MAX ? escort->rested_at : passed);
}

uint64_t jitscope_escort_position(const struct jitscope_escort *escort) {
    return escort->passed;
}

bool jitscope_escort_is_awaited(const struct jitscope_escort *escort, uint64_t position, uint64_t time) {
    return position >= escort->passed && jitscope_clock_now() < time + JITSCOPE_ESCORT_TOO_LATE;
}

bool jitscope_escort_complete(struct jitscope_escort *escort, uint64_t position,
                              struct jitscope_trace_sample *sample) {
    while (escort->taken < escort->released && snapshot_at(escort, escort->taken)->position <= position) {
        free(escort->lent);
        escort->lent = snapshot_at(escort, escort->taken);
        escort->waiting_bytes -= size_of(&escort->lent->capture, escort->lent->stack_size);
        escort->taken++;
    }
    const struct snapshot *snapshot = escort->lent;
    if (!snapshot || snapshot->position != position)
        return true;
    if (!snapshot->is_late)
        sample->capture = snapshot->capture;
    if (snapshot->stack_size) {
        sample->stack = (const uint8_t *)(snapshot->words + snapshot->capture.word_count);
        sample->stack_size = snapshot->stack_size;
    }
    return !snapshot->is_late;
}
