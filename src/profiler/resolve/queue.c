#include "profiler/resolve/queue.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/resolve/generated.h"
#include "profiler/resolve/resolver.h"
#include "profiler/resolve/sample_copy.h"

/* Samples wait this long, so that code which a source finds by polling is known before they are resolved. */
#define HOLD_BACK (50 * JITSCOPE_MILLISECOND)
#define BATCH_INTERVAL (50 * JITSCOPE_MILLISECOND)
/* With the two above, this is what a killed recorder loses, unless samples wait or the resolver is behind. */
#define FLUSH_INTERVAL (250 * JITSCOPE_MILLISECOND)

/* While the resolver is this far behind, samples keep their frame-pointer chains but not their stacks. */
enum { MAX_WAITING_BYTES = 128 << 20 };

struct entry {
    uint64_t order;
    size_t size;
    struct jitscope_queue_item item;
    uint64_t words[]; /* a sample's chain, then its stack */
};

struct entries {
    JITSCOPE_ARRAY(struct entry *) list;
};

struct jitscope_queue {
    struct jitscope_writer *writer;
    pthread_t thread;
    uint64_t next_order;
    _Atomic size_t waiting_bytes;

    pthread_mutex_t lock;
    pthread_cond_t advanced;
    pthread_cond_t caught_up;
    uint64_t reached; /* the horizon up to which all is resolved */
    struct entries incoming;
    uint64_t horizon; /* nothing older is still to come; UINT64_MAX at the end */
};

static int compare_entries(const void *left, const void *right) {
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    if (a->item.time != b->item.time)
        return JITSCOPE_COMPARE(a->item.time, b->item.time);
    return JITSCOPE_COMPARE(a->order, b->order);
}

/* Waits for the horizon to pass `reached`, moves what has come in to `held`, and returns the new horizon. */
static uint64_t take_batch(struct jitscope_queue *queue, uint64_t reached, struct entries *held) {
    pthread_mutex_lock(&queue->lock);
    queue->reached = reached;
    pthread_cond_signal(&queue->caught_up);
    while (queue->horizon == reached)
        pthread_cond_wait(&queue->advanced, &queue->lock);
    for (size_t i = 0; i < queue->incoming.list.count; i++)
        JITSCOPE_MUST_APPEND(&held->list, queue->incoming.list.items[i]);
    queue->incoming.list.count = 0;
    uint64_t horizon = queue->horizon;
    pthread_mutex_unlock(&queue->lock);
    return horizon;
}

static void *resolve_in_order(void *argument) {
    struct jitscope_queue *queue = argument;
    struct jitscope_resolver *resolver = jitscope_resolver_create(queue->writer);
    struct entries held = {0};
    for (uint64_t horizon = 0, flushed = 0; horizon != UINT64_MAX;) {
        horizon = take_batch(queue, horizon, &held);
        JITSCOPE_ARRAY_SORT(&held.list, compare_entries);
        size_t kept = 0;
        for (size_t i = 0; i < held.list.count; i++) {
            struct entry *entry = held.list.items[i];
            if (entry->item.time > horizon) {
                held.list.items[kept++] = entry;
                continue;
            }
            jitscope_resolver_take(resolver, &entry->item);
            queue->waiting_bytes -= entry->size;
            free(entry);
        }
        held.list.count = kept;
        if (horizon - flushed >= FLUSH_INTERVAL) {
            jitscope_resolver_advance(resolver, horizon);
            jitscope_writer_flush(queue->writer);
            flushed = horizon;
        }
    }
    free(held.list.items);
    jitscope_resolver_destroy(resolver);
    return NULL;
}

struct jitscope_queue *jitscope_queue_start(struct jitscope_writer *writer) {
    struct jitscope_queue *queue = jitscope_must_allocate(1, sizeof *queue);
    queue->writer = writer;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->advanced, NULL);
    pthread_cond_init(&queue->caught_up, NULL);
    jitscope_must_succeed(-pthread_create(&queue->thread, NULL, resolve_in_order, queue));
    return queue;
}

static void set_horizon(struct jitscope_queue *queue, uint64_t horizon) {
    pthread_mutex_lock(&queue->lock);
    queue->horizon = horizon;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->advanced);
}

void jitscope_queue_finish(struct jitscope_queue *queue) {
    set_horizon(queue, UINT64_MAX);
    pthread_join(queue->thread, NULL);
    pthread_cond_destroy(&queue->advanced);
    pthread_cond_destroy(&queue->caught_up);
    pthread_mutex_destroy(&queue->lock);
    free(queue->incoming.list.items);
    free(queue);
}

void jitscope_queue_settle(struct jitscope_queue *queue, uint64_t time) {
    if (time > queue->horizon)
        set_horizon(queue, time);
    pthread_mutex_lock(&queue->lock);
    while (queue->reached != queue->horizon)
        pthread_cond_wait(&queue->caught_up, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
}

void jitscope_queue_advance(struct jitscope_queue *queue, uint64_t time) {
    if (time >= queue->horizon + HOLD_BACK + BATCH_INTERVAL)
        set_horizon(queue, time - HOLD_BACK);
}

void jitscope_queue_add(struct jitscope_queue *queue, const struct jitscope_queue_item *item) {
    struct jitscope_queue_item copy = *item;
    bool is_sample = item->kind == JITSCOPE_QUEUE_SAMPLE;
    if (is_sample)
        copy.sample.capture.word_count = 0; /* they have been named */
    bool is_unwound = item->inspection && !item->inspection->reader;
    if (is_sample && (is_unwound || queue->waiting_bytes >= MAX_WAITING_BYTES))
        copy.sample.stack_size = 0;
    size_t size = sizeof(struct entry) + (is_sample ? jitscope_sample_copy_size(&copy.sample) : 0);
    struct entry *entry = jitscope_must_have(malloc(size));
    size += item->inspection ? item->inspection->size : 0;
    *entry = (struct entry){.order = queue->next_order++, .size = size, .item = copy};
    if (is_sample)
        jitscope_sample_copy(&entry->item.sample, entry->words);
    queue->waiting_bytes += size;
    pthread_mutex_lock(&queue->lock);
    JITSCOPE_MUST_APPEND(&queue->incoming.list, entry);
    pthread_mutex_unlock(&queue->lock);
}

void jitscope_queue_add_code(struct jitscope_queue *queue, enum jitscope_queue_kind kind,
                             const struct jitscope_stamp *stamp, struct jitscope_generated *code) {
    code->stamp = *stamp;
    /* Code is known for all the time at which it may have been there. */
    uint64_t early = kind == JITSCOPE_QUEUE_UNLOAD ? 0 : JITSCOPE_MIN(stamp->uncertainty, stamp->time);
    jitscope_queue_add(queue,
                       &(struct jitscope_queue_item){
                           .kind = kind, .time = stamp->time - early, .pid = stamp->pid, .code = code});
}
