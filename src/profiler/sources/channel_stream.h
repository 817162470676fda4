/* One writer's segments, read in order and turned into code events. All that they hold is untrusted. */
#ifndef JITSCOPE_PROFILER_SOURCES_CHANNEL_STREAM_H
#define JITSCOPE_PROFILER_SOURCES_CHANNEL_STREAM_H

#include "base/table.h"
#include "format/profiler/channel.h"
#include "profiler/recorder/source.h"

struct jitscope_mapped_segment {
    const struct jitscope_channel_header *header; /* the start of the mapping */
    size_t size;
    uint64_t stream, sequence, header_size; /* as they were when checked */
};

/* Returns 0; -EAGAIN if the writer has not filled in the header yet; or another failure with a message. */
int jitscope_mapped_segment_open(int fd, struct jitscope_error *error,
                                 struct jitscope_mapped_segment *segment_out);
void jitscope_mapped_segment_close(const struct jitscope_mapped_segment *segment);

/* Set the first three fields and zero the rest to start. */
struct jitscope_channel_stream {
    struct jitscope_recorder *recorder;
    pid_t pid;
    uint64_t id;
    JITSCOPE_ARRAY(struct jitscope_mapped_segment) segments; /* not yet read to their end, by sequence */
    uint64_t next_sequence;                                  /* the one after the last that was finished */
    uint64_t position;                                       /* in the first segment; 0 before it is begun */
    struct jitscope_table ids;                               /* the writer's, to the recorder's */
    struct jitscope_table layouts;                           /* for functions of several ranges */
    bool ended;
};

/* Takes the segment over. One that the stream already has is dropped. */
void jitscope_channel_stream_add(struct jitscope_channel_stream *stream,
                                 const struct jitscope_mapped_segment *segment);

/* Reads what is new, stopping after about `budget` bytes. Returns whether it used them all. `scratch` is
 * reused from call to call. */
bool jitscope_channel_stream_read(struct jitscope_channel_stream *stream, uint64_t budget,
                                  struct jitscope_channel_record *scratch);

void jitscope_channel_stream_free(struct jitscope_channel_stream *stream);

#endif
