#include "profiler/samplers/timer/link.h"

#include <sys/mman.h>
#include <sys/socket.h>

#include "base/must.h"
#include "profiler/samplers/timer/capture.h"

enum {
    RING_SIZE = 8 << 20,
    ROOM_KEPT_FOR_SIDE_BAND = RING_SIZE / 4,
    ROOM_WORTH_WAKING_FOR = RING_SIZE / 4 * 3,
    LONGEST_TEXT = 8192,
};

struct shared {
    struct perf_event_mmap_page control;
    struct jitscope_link_losses losses;
    uint64_t data[RING_SIZE / sizeof(uint64_t)];
};

/* A sample's chain and stack, or the event's text, follow it. */
struct record {
    struct perf_event_header header;
    struct jitscope_trace_event event;
};

_Static_assert(sizeof(struct record) + JITSCOPE_MAX_CHAIN_LENGTH * sizeof(uint64_t) +
                       JITSCOPE_STACK_COPY_SIZE <
                   UINT16_MAX,
               "a record's size has 16 bits");

void jitscope_link_map(struct jitscope_link *link) {
    struct shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        jitscope_must_give_up();
    shared->control.data_offset = offsetof(struct shared, data);
    shared->control.data_size = RING_SIZE;
    link->ring = (struct jitscope_perf_ring){.control = &shared->control, .mapped_size = sizeof *shared};
    link->losses = &shared->losses;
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

static void count_loss(const struct jitscope_link *link, const struct jitscope_trace_event *event) {
    struct jitscope_link_losses *losses = link->losses;
    uint64_t none = 0;
    if (event->kind == JITSCOPE_TRACE_SAMPLE)
        losses->samples += event->sample.measure.duration / link->period;
    else
        atomic_compare_exchange_strong(&losses->side_band_since, &none, event->time);
}

void jitscope_link_send(struct jitscope_link *link, const struct jitscope_trace_event *event) {
    struct shared *shared = (struct shared *)link->ring.control;
    bool is_sample = event->kind == JITSCOPE_TRACE_SAMPLE;
    struct record record = {.event = *event};
    struct iovec parts[3] = {{&record, sizeof record}};
    const char **text = text_of(&record.event);
    if (is_sample) {
        parts[1] = (struct iovec){(void *)event->sample.chain, event->sample.chain_length * sizeof(uint64_t)};
        parts[2] = (struct iovec){(void *)event->sample.stack, event->sample.stack_size};
    } else if (text) {
        parts[1] = (struct iovec){(void *)*text, strnlen(*text, LONGEST_TEXT)};
        parts[2] = (struct iovec){(void *)"", 1};
    }
    size_t size = sizeof record + parts[1].iov_len + parts[2].iov_len;
    record.header.size = (uint16_t)(size + -size % sizeof(uint64_t));

    size_t room = jitscope_perf_ring_room(&link->ring);
    if (room < record.header.size + (is_sample ? ROOM_KEPT_FOR_SIDE_BAND : 0U)) {
        count_loss(link, event);
        return;
    }
    uint64_t head = shared->control.data_head, position = head;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(parts); position += parts[i++].iov_len)
        copy_in(shared, position, parts[i]);
    __atomic_store_n(&shared->control.data_head, head + record.header.size, __ATOMIC_RELEASE);
    if (!is_sample || room < ROOM_WORTH_WAKING_FOR)
        send(link->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

struct jitscope_trace_event jitscope_link_unpack(const struct perf_event_header *record) {
    const struct record *whole = (const struct record *)record;
    struct jitscope_trace_event event = whole->event;
    const char **text = text_of(&event);
    if (event.kind == JITSCOPE_TRACE_SAMPLE) {
        event.sample.chain = (const uint64_t *)(whole + 1);
        event.sample.stack = (const uint8_t *)(event.sample.chain + event.sample.chain_length);
    } else if (text) {
        *text = (const char *)(whole + 1);
    }
    return event;
}
