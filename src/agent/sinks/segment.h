/* The writing end of the channel, which the run and attach sinks share. */
#ifndef JITSCOPE_AGENT_SINKS_SEGMENT_H
#define JITSCOPE_AGENT_SINKS_SEGMENT_H

#include "agent/sinks/host.h"
#include "format/profiler/channel.h"

struct jitscope_segment {
    struct jitscope_channel_header *header; /* the start of the mapping; NULL for no segment */
    uint64_t size, end;
    uint64_t stream, sequence;
    struct jitscope_held_file file;
};

/* Makes the segment that follows `previous`, or starts a stream if that is no segment. */
int jitscope_segment_create(const struct jitscope_segment *previous, const char *name, uint64_t size,
                            struct jitscope_segment *segment_out);

/* Lets go of a segment, if it is one, without touching it. */
void jitscope_segment_drop(struct jitscope_segment *segment);

/* Tells the reader that nothing more will be written, and why. Then lets go of the segment. */
void jitscope_segment_finish(struct jitscope_segment *segment, enum jitscope_channel_state state);

/* Adds bytes for which there is room. They count once `jitscope_segment_publish` is called. */
static inline void jitscope_segment_write(struct jitscope_segment *segment, const void *bytes, size_t size) {
    memcpy((char *)segment->header + segment->end, bytes, size);
    segment->end += size;
}

static inline void jitscope_segment_publish(struct jitscope_segment *segment) {
    atomic_store_explicit(&segment->header->end, segment->end, memory_order_release);
}

/* The start of each of those sinks' contexts. */
struct jitscope_channel_writer {
    struct jitscope_segment segment;
    struct jitscope_buffer record;
    bool failed;
    /* Puts a segment with this much room in the place of the present one, if there is one. */
    int (*renew)(struct jitscope_channel_writer *writer, uint64_t room);
};

int jitscope_channel_writer_load(void *writer, const struct jitscope_event *event);
int jitscope_channel_writer_load_image(void *writer, const struct jitscope_event *event);
int jitscope_channel_writer_move(void *writer, const struct jitscope_event *event);
int jitscope_channel_writer_unload(void *writer, const struct jitscope_event *event);
int jitscope_channel_writer_after_fork(void *writer);
void jitscope_channel_writer_close(void *writer);

#define JITSCOPE_CHANNEL_LISTENER(sink_name)                                                                 \
    {                                                                                                        \
        .name = (sink_name), .wants = JITSCOPE_WANT_LINES | JITSCOPE_WANT_INLINES | JITSCOPE_WANT_UNWIND,    \
        .code_load = jitscope_channel_writer_load, .code_move = jitscope_channel_writer_move,                \
        .code_unload = jitscope_channel_writer_unload, .image_load = jitscope_channel_writer_load_image,     \
        .image_unload = jitscope_channel_writer_unload, .after_fork = jitscope_channel_writer_after_fork,    \
        .close = jitscope_channel_writer_close                                                               \
    }

#endif
