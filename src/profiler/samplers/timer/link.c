#include "profiler/samplers/timer/link.h"

#include <sys/mman.h>
#include <sys/socket.h>

#include "base/must.h"

enum {
    RING_SIZE = 8 << 20,
    ROOM_KEPT_FOR_SIDE_BAND = RING_SIZE / 4,
    ROOM_KEPT_FROM_STACKS = RING_SIZE / 8 * 3,
    ROOM_WORTH_WAKING_FOR = RING_SIZE / 4 * 3,
    LONGEST_TEXT = 8192,
};

struct shared {
    struct perf_event_mmap_page control;
    struct jitscope_link_losses losses;
    struct jitscope_link_progress progress;
    uint64_t data[RING_SIZE / sizeof(uint64_t)];
};

/* A sample's chain, capture and stack, or the event's text, follow it. */
struct record {
    uint64_t size;
    struct jitscope_trace_event event;
};

void jitscope_link_map(struct jitscope_link *link) {
    struct shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        jitscope_must_give_up();
    shared->control.data_offset = offsetof(struct shared, data);
    shared->control.data_size = RING_SIZE;
    link->ring = (struct jitscope_perf_ring){.control = &shared->control, .mapped_size = sizeof *shared};
    link->losses = &shared->losses;
    link->progress = &shared->progress;
    link->plans = jitscope_plans_create();
}

void jitscope_link_unmap(struct jitscope_link *link) {
    jitscope_plans_destroy(link->plans);
    jitscope_buffer_free(&link->joined);
    jitscope_perf_ring_unmap(&link->ring);
}

/* Where an event keeps its text, if it has one. */
static const char **text_of(struct jitscope_trace_event *event) {
    switch (event->kind) {
    case JITSCOPE_TRACE_MAPPING:
        return &event->mapping.path;
    case JITSCOPE_TRACE_PRESENT:
    case JITSCOPE_TRACE_EXEC:
    case JITSCOPE_TRACE_RENAME:
        return &event->name;
    case JITSCOPE_TRACE_NOTE:
        return &event->sentence;
    default:
        return NULL;
    }
}

static void copy_in(struct shared *shared, uint64_t position, struct iovec part) {
    size_t offset = position % RING_SIZE, first = JITSCOPE_MIN(part.iov_len, RING_SIZE - offset);
    if (part.iov_len == 0)
        return;
    memcpy((char *)shared->data + offset, part.iov_base, first);
    memcpy(shared->data, (const char *)part.iov_base + first, part.iov_len - first);
}

static size_t room_to_leave(const struct jitscope_trace_event *event) {
    if (event->kind != JITSCOPE_TRACE_SAMPLE)
        return 0;
    return event->sample.source == JITSCOPE_STACK_GIVEN ? ROOM_KEPT_FROM_STACKS : ROOM_KEPT_FOR_SIDE_BAND;
}

static bool put(struct jitscope_link *link, const struct jitscope_trace_event *event) {
    struct shared *shared = (struct shared *)link->ring.control;
    bool is_sample = event->kind == JITSCOPE_TRACE_SAMPLE;
    struct record record = {.event = *event};
    struct iovec parts[4] = {{&record, sizeof record}};
    const char **text = text_of(&record.event);
    if (is_sample) {
        parts[1] = (struct iovec){(void *)event->sample.chain, event->sample.chain_length * sizeof(uint64_t)};
        parts[2] = (struct iovec){(void *)event->sample.capture.words,
                                  event->sample.capture.word_count * sizeof(uint64_t)};
        parts[3] = (struct iovec){(void *)event->sample.stack, event->sample.stack_size};
    } else if (text) {
        parts[1] = (struct iovec){(void *)*text, strnlen(*text, LONGEST_TEXT)};
        parts[2] = (struct iovec){(void *)"", 1};
    }
    size_t size = sizeof record + parts[1].iov_len + parts[2].iov_len + parts[3].iov_len;
    record.size = size + -size % sizeof(uint64_t);

    size_t room = jitscope_perf_ring_room(&link->ring);
    if (room < record.size + room_to_leave(event))
        return false;
    uint64_t head = shared->control.data_head, position = head;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(parts); position += parts[i++].iov_len)
        copy_in(shared, position, parts[i]);
    __atomic_store_n(&shared->control.data_head, head + record.size, __ATOMIC_RELEASE);
    if (!is_sample || room < ROOM_WORTH_WAKING_FOR)
        send(link->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    return true;
}

static void lose_sample(struct jitscope_link *link, const struct jitscope_trace_event *event) {
    struct jitscope_measure measure = event->sample.measure;
    if (measure.duration == 0)
        return;
    link->losses->samples += JITSCOPE_MAX((measure.duration + link->period / 2) / link->period, 1U);
    struct jitscope_trace_event marked = jitscope_trace_time(
        event->pid, event->tid, event->time, JITSCOPE_STACK_NONE, JITSCOPE_MARK_LOST, measure);
    if (put(link, &marked) || !jitscope_state_is_on_cpu(measure.state))
        return;
    link->losses->pid = event->pid;
    link->losses->tid = event->tid;
    link->losses->cpu_time += measure.duration;
}

bool jitscope_link_send(struct jitscope_link *link, const struct jitscope_trace_event *event) {
    uint64_t none = 0;
    if (put(link, event))
        return true;
    if (event->kind == JITSCOPE_TRACE_SAMPLE)
        lose_sample(link, event);
    else
        atomic_compare_exchange_strong(&link->losses->side_band_since, &none, event->time);
    return false;
}

static uint64_t oldest_size(const struct shared *shared) {
    return shared->data[shared->control.data_tail % RING_SIZE / sizeof(uint64_t)];
}

static const struct record *oldest_record(struct jitscope_link *link) {
    const struct shared *shared = (const struct shared *)link->ring.control;
    size_t offset = shared->control.data_tail % RING_SIZE, size = oldest_size(shared);
    const uint64_t *start = &shared->data[offset / sizeof(uint64_t)];
    if (size <= RING_SIZE - offset)
        return (const struct record *)start;
    jitscope_buffer_clear(&link->joined);
    jitscope_buffer_bytes(&link->joined, start, RING_SIZE - offset);
    jitscope_buffer_bytes(&link->joined, shared->data, size - (RING_SIZE - offset));
    return jitscope_must_have(link->joined.failed ? NULL : link->joined.data);
}

bool jitscope_link_peek(struct jitscope_link *link, struct jitscope_trace_event *event_out) {
    if (jitscope_perf_ring_room(&link->ring) == RING_SIZE)
        return false;
    const struct record *record = oldest_record(link);
    *event_out = record->event;
    const char **text = text_of(event_out);
    if (event_out->kind == JITSCOPE_TRACE_SAMPLE) {
        struct jitscope_trace_sample *sample = &event_out->sample;
        sample->chain = (const uint64_t *)(record + 1);
        sample->capture.words = sample->chain + sample->chain_length;
        sample->stack = (const uint8_t *)(sample->capture.words + sample->capture.word_count);
    } else if (text) {
        *text = (const char *)(record + 1);
    }
    return true;
}

void jitscope_link_drop(struct jitscope_link *link) {
    struct shared *shared = (struct shared *)link->ring.control;
    __atomic_store_n(&shared->control.data_tail, shared->control.data_tail + oldest_size(shared),
                     __ATOMIC_RELEASE);
}
