/* The sink for `jitscope attach`, which finds the segment among the process's descriptors.
 *
 * Nobody may be reading, so a full segment is replaced by one that begins with only the code that is still
 * live. Memory thus follows the live code and not the history.
 */
#include <errno.h>

#include "agent/sinks/segment.h"
#include "agent/sinks/sink.h"
#include "base/table.h"

/* A recorder that is attached must see each segment, and looks every few milliseconds. */
enum { LEAST_ROOM = 8 << 20 };

static const uint8_t *record_at(const struct jitscope_segment *segment, uint64_t offset,
                                struct jitscope_channel_prefix *prefix_out) {
    const uint8_t *record = (const uint8_t *)segment->header + offset;
    memcpy(prefix_out, record, sizeof *prefix_out);
    return record;
}

/* Maps the id of everything that is live to the offset of its latest record, and adds up its records. */
static int find_live(const struct jitscope_segment *segment, struct jitscope_table *live,
                     uint64_t *size_out) {
    struct jitscope_channel_prefix prefix;
    for (uint64_t offset = sizeof *segment->header; offset < segment->end; offset += prefix.size) {
        record_at(segment, offset, &prefix);
        if (prefix.kind == JITSCOPE_CHANNEL_UNLOAD)
            jitscope_table_remove(live, prefix.id);
        else if (jitscope_table_put(live, prefix.id, offset) < 0)
            return -ENOMEM;
    }
    *size_out = 0;
    for (uint64_t offset = sizeof *segment->header; offset < segment->end; offset += prefix.size) {
        record_at(segment, offset, &prefix);
        *size_out += jitscope_table_get(live, prefix.id) ? prefix.size : 0;
    }
    return 0;
}

/* Each load is carried over with the time and place of its last move. */
static void carry(const struct jitscope_segment *old, const struct jitscope_table *live,
                  struct jitscope_segment *next) {
    struct jitscope_channel_prefix prefix, latest;
    for (uint64_t offset = sizeof *old->header; offset < old->end; offset += prefix.size) {
        const uint8_t *record = record_at(old, offset, &prefix);
        uint64_t latest_offset = jitscope_table_get(live, prefix.id);
        if (!latest_offset || prefix.kind == JITSCOPE_CHANNEL_MOVE)
            continue;
        record_at(old, latest_offset, &latest);
        prefix.time = latest.time;
        prefix.entry = latest.entry;
        jitscope_segment_write(next, &prefix, sizeof prefix);
        jitscope_segment_write(next, record + sizeof prefix, prefix.size - sizeof prefix);
    }
    next->header->carried_end = next->end;
    jitscope_segment_publish(next);
}

static int renew(struct jitscope_channel_writer *writer, uint64_t room) {
    struct jitscope_table live = {0};
    struct jitscope_segment next;
    uint64_t live_size;
    int result = find_live(&writer->segment, &live, &live_size);
    if (result == 0)
        result = jitscope_segment_create(&writer->segment, JITSCOPE_CHANNEL_KEPT_NAME,
                                         2 * live_size + room + LEAST_ROOM, &next);
    if (result == 0) {
        carry(&writer->segment, &live, &next);
        jitscope_segment_finish(&writer->segment, JITSCOPE_CHANNEL_CONTINUED);
        writer->segment = next;
    }
    jitscope_table_free(&live);
    return result;
}

/* The new segment is made at once, so that a recorder that attaches finds it. */
static int after_fork(void *writer) {
    int answer = jitscope_channel_writer_after_fork(writer), result = renew(writer, 0);
    return result < 0 ? result : answer;
}

static int open_sink(const struct jitscope_options *options, struct jitscope_error *error,
                     struct jitscope_listener *listener) {
    (void)options;
    (void)error;
    struct jitscope_channel_writer *writer = listener->context;
    listener->after_fork = after_fork;
    writer->renew = renew;
    return renew(writer, 0);
}

const struct jitscope_sink_type jitscope_attach_sink = {
    .context_size = sizeof(struct jitscope_channel_writer),
    .open = open_sink,
    .listener = JITSCOPE_CHANNEL_LISTENER("the attach sink"),
};
