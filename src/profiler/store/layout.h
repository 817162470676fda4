/* The numbers of the recording file. docs/formats/recording.md describes it. */
#ifndef JITSCOPE_PROFILER_STORE_LAYOUT_H
#define JITSCOPE_PROFILER_STORE_LAYOUT_H

#include "base/buffer.h"
#include "base/reader.h"
#include "format/profiler/magic.h"

enum {
    JITSCOPE_OLDEST_RECORDING_VERSION = 1,
    JITSCOPE_VERSION_WITH_NUMBERED_FRAMES = 3,
    JITSCOPE_RECORDING_VERSION = 3,
};

enum jitscope_stream {
    JITSCOPE_STREAM_DETAILS,
    JITSCOPE_STREAM_EVENTS,
    JITSCOPE_STREAM_SAMPLES,
    JITSCOPE_STREAM_RESTATED, /* events that a reader of the previous segment already has */
};

enum jitscope_record_type {
    /* In the events stream. */
    JITSCOPE_RECORD_START = 1,
    JITSCOPE_RECORD_END = 2,
    JITSCOPE_RECORD_NOTE = 3,
    JITSCOPE_RECORD_ADVICE = 4,
    JITSCOPE_RECORD_LOST = 5,
    JITSCOPE_RECORD_PROCESS = 6,
    JITSCOPE_RECORD_THREAD = 7,
    JITSCOPE_RECORD_CODE = 8,
    JITSCOPE_RECORD_MOVE = 9,
    JITSCOPE_RECORD_UNLOAD = 10,
    JITSCOPE_RECORD_OBJECT = 11,
    JITSCOPE_RECORD_SOURCE_FILE = 12,
    JITSCOPE_RECORD_EXIT = 13,
    JITSCOPE_RECORD_USAGE = 14,
    /* In the details stream. */
    JITSCOPE_RECORD_LINES = 32,
    JITSCOPE_RECORD_BYTES = 33,
    /* In the samples stream. */
    JITSCOPE_RECORD_SAMPLE = 64,
    JITSCOPE_RECORD_BRANCHES = 65,
};

/* The flags of a start record. */
enum { JITSCOPE_START_HAS_WAITS = 1 << 0, JITSCOPE_START_HAS_BRANCHES = 1 << 1 };

/* The flags of a code record. Of two descriptions of the same code, the one with the higher value of the HAS
   bits is the richer. */
enum {
    JITSCOPE_CODE_HAS_BYTES = 1 << 0,
    JITSCOPE_CODE_HAS_LINES = 1 << 1,
    JITSCOPE_CODE_HAS_INLINE_CALLS = 1 << 2,
    JITSCOPE_CODE_RICHNESS = (1 << 3) - 1,
    JITSCOPE_CODE_IS_LATE = 1 << 3,
    JITSCOPE_CODE_IS_UNREAD_FILE = 1 << 4,
    JITSCOPE_CODE_IS_KERNEL = 1 << 5,
    JITSCOPE_CODE_IS_INTERPRETED = 1 << 6,
    JITSCOPE_CODE_IS_RUNTIME = 1 << 7,
    JITSCOPE_CODE_IS_OSR = 1 << 8,
};

/* Version 1's period is in this many parts of an event. */
enum { JITSCOPE_PERIOD_PARTS = 1000 };

/* The flags of a sample. Its state is in the two bits above them. */
enum {
    JITSCOPE_SAMPLE_CUT_SHORT = 1 << 0,
    JITSCOPE_SAMPLE_COUNTS_EVENTS = 1 << 1,
    JITSCOPE_SAMPLE_STATE_SHIFT = 2,
    JITSCOPE_SAMPLE_FLAG_BITS = 4,
    JITSCOPE_SAMPLE_KNOWN_FLAGS = (1 << JITSCOPE_SAMPLE_FLAG_BITS) - 1,
};

static inline void jitscope_record_put_text(struct jitscope_buffer *body, const char *text) {
    jitscope_buffer_string(body, text ? text : "");
}

static inline uint32_t jitscope_record_u32(struct jitscope_reader *body) {
    uint64_t value = jitscope_reader_uleb(body);
    body->failed |= value > UINT32_MAX;
    return (uint32_t)value;
}

static inline void jitscope_record_append(struct jitscope_buffer *records, enum jitscope_record_type type,
                                          const void *body, size_t size) {
    jitscope_buffer_u8(records, (uint8_t)type);
    jitscope_buffer_uleb(records, size);
    jitscope_buffer_bytes(records, body, size);
}

/* Gives the body of a chunk's next record, and returns its type; 0 at the end or on failure. */
static inline unsigned jitscope_record_next(struct jitscope_reader *chunk, struct jitscope_reader *body_out) {
    if (!jitscope_reader_left(chunk))
        return 0;
    unsigned type = jitscope_reader_u8(chunk);
    *body_out = jitscope_reader_slice(chunk, jitscope_reader_uleb(chunk));
    chunk->failed |= type == 0;
    return chunk->failed ? 0 : type;
}

#endif
