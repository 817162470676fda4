/* Cuts a run of perf.data's bytes into records, and expands those that are compressed. */
#ifndef JITSCOPE_FORMAT_PROFILER_PERF_STREAM_H
#define JITSCOPE_FORMAT_PROFILER_PERF_STREAM_H

#include <linux/perf_event.h>
#include <zstd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/reader.h"

/* The records that perf adds to the kernel's. */
enum {
    JITSCOPE_PERF_FIRST_OWN_RECORD = 64,
    JITSCOPE_PERF_RECORD_EVENT = 64,
    JITSCOPE_PERF_RECORD_TRACING_DATA = 66,
    JITSCOPE_PERF_RECORD_BUILD_ID = 67,
    JITSCOPE_PERF_RECORD_HARDWARE_TRACE = 71,
    JITSCOPE_PERF_RECORD_EVENT_UPDATE = 78,
    JITSCOPE_PERF_RECORD_FEATURE = 80,
    JITSCOPE_PERF_RECORD_COMPRESSED = 81,
    JITSCOPE_PERF_RECORD_COMPRESSED_WITH_SIZE = 83,
};

/* Set `records`, and zero the rest. */
struct jitscope_perf_stream {
    struct jitscope_reader records; /* some are left at the end if the last was cut off */
    size_t offset;                  /* of the latest record, or of the compressed one that it is in */

    ZSTD_DCtx *decompressor; /* one zstd stream runs through all compressed records */
    ZSTD_inBuffer compressed;
    bool has_more_to_expand;
    struct jitscope_buffer expanded;
    size_t expanded_position;
    uint64_t expanded_size;
};

struct jitscope_perf_raw_record {
    struct perf_event_header header;
    struct jitscope_reader whole;
    struct jitscope_reader body; /* for tracing data and hardware traces, the bytes that follow the record */
};

void jitscope_perf_stream_free(struct jitscope_perf_stream *stream);

/* Returns 1, with a record that lasts until the next call; 0 at the end; or a negative errno. */
int jitscope_perf_stream_next(struct jitscope_perf_stream *stream, struct jitscope_error *error,
                              struct jitscope_perf_raw_record *record_out);

/* These fill in the error, and return -EINVAL and -ENOMEM. */
int jitscope_perf_damaged(struct jitscope_error *error, size_t offset, const char *expected);
int jitscope_perf_out_of_memory(struct jitscope_error *error);

#endif
