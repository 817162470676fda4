/* Carries samples and changes of address space to the resolver's thread, and puts them in order of time.
 *
 * Reading DWARF can take seconds, and the recorder's own thread must go on emptying the kernel's rings
 * meanwhile.
 */
#ifndef JITSCOPE_PROFILER_RESOLVE_QUEUE_H
#define JITSCOPE_PROFILER_RESOLVE_QUEUE_H

#include "profiler/inspect/inspection.h"
#include "profiler/model/trace.h"
#include "profiler/symbols/space.h"

struct jitscope_generated;
struct jitscope_queue;
struct jitscope_writer;

enum jitscope_queue_kind {
    JITSCOPE_QUEUE_START, /* a fork, or with `parent` 0 an exec */
    JITSCOPE_QUEUE_REGION,
    JITSCOPE_QUEUE_LOAD,
    JITSCOPE_QUEUE_MOVE,   /* `code` has only the id and the new starts */
    JITSCOPE_QUEUE_UNLOAD, /* `code` has only the id */
    JITSCOPE_QUEUE_SAMPLE,
    JITSCOPE_QUEUE_THREAD_EXIT,
    JITSCOPE_QUEUE_EXIT,
};

struct jitscope_queue_item {
    enum jitscope_queue_kind kind;
    uint64_t time;
    pid_t pid;
    pid_t tid;
    struct jitscope_inspection *inspection; /* of a sample in a VM, or NULL */
    union {
        pid_t parent;
        struct jitscope_region region;
        struct jitscope_generated *code;
        struct jitscope_trace_sample sample;
    };
};

struct jitscope_queue *jitscope_queue_start(struct jitscope_writer *writer);

/* Waits until all is resolved, and frees the queue. */
void jitscope_queue_finish(struct jitscope_queue *queue);

/* Copies the item, with a sample's chain and stack. Takes over its `inspection`. */
void jitscope_queue_add(struct jitscope_queue *queue, const struct jitscope_queue_item *item);

/* Takes over `code`. */
void jitscope_queue_add_code(struct jitscope_queue *queue, enum jitscope_queue_kind kind,
                             const struct jitscope_stamp *stamp, struct jitscope_generated *code);

/* For a reader of recorded samples, which can wait as a live sampler cannot: says that nothing older than
   `time` is still to come, and returns once all up to then is resolved. */
void jitscope_queue_settle(struct jitscope_queue *queue, uint64_t time);

/* Says that the sampler and the sources have given all they had at this time. */
void jitscope_queue_advance(struct jitscope_queue *queue, uint64_t time);

#endif
