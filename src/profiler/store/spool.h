/* Gathers records into chunks, and chunks into segments, on their way to a file. The caller locks. */
#ifndef JITSCOPE_PROFILER_STORE_SPOOL_H
#define JITSCOPE_PROFILER_STORE_SPOOL_H

#include "profiler/store/chunks.h"

struct jitscope_spool {
    int fd;
    int failure; /* the negative errno of a failed write, after which nothing more is written */
    ZSTD_CCtx *compressor;
    struct jitscope_buffer streams[JITSCOPE_STREAM_SAMPLES + 1];
    uint64_t lowest_detailed_id;
    uint64_t highest_detailed_id;
    struct jitscope_buffer output; /* chunks that are not written yet */

    bool is_held;                /* until the segment's opening chunks are ready */
    struct jitscope_buffer kept; /* the segment's chunks, but for those of samples */
    uint64_t opening_size;
    uint64_t later_size; /* of the segment's other chunks */
};

/* With `is_new_file`, it is held. Otherwise it adds to the file's last segment. */
void jitscope_spool_init(struct jitscope_spool *spool, int fd, bool is_new_file);
void jitscope_spool_deinit(struct jitscope_spool *spool);

/* Returns whether that ended the chunk of samples. `id` is the code that details speak of. */
bool jitscope_spool_add(struct jitscope_spool *spool, enum jitscope_stream stream,
                        enum jitscope_record_type type, const struct jitscope_buffer *body, uint64_t id);
void jitscope_spool_flush(struct jitscope_spool *spool);

/* Ends the segment, and holds back what is added from now on. Returns the kept chunks, to be freed. */
struct jitscope_buffer jitscope_spool_hold(struct jitscope_spool *spool);

/* Begins a segment with these chunks, and goes on with what was held back. */
void jitscope_spool_release(struct jitscope_spool *spool, const struct jitscope_buffer *opening);

#endif
