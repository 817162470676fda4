/* Keeping texts and small arrays in a recording's own memory while it is read. */
#ifndef JITSCOPE_PROFILER_STORE_TEXTS_H
#define JITSCOPE_PROFILER_STORE_TEXTS_H

#include "base/must.h"
#include "base/reader.h"
#include "profiler/store/recording.h"

static inline const char *jitscope_recording_text_part(struct jitscope_recording *recording, const char *text,
                                                       size_t length) {
    return jitscope_must_have(jitscope_strings_intern_bytes(&recording->texts, text, length));
}

static inline const char *jitscope_recording_text(struct jitscope_recording *recording, const char *text) {
    return jitscope_recording_text_part(recording, text, strlen(text));
}

/* The same for a text that was allocated, which it frees. */
static inline const char *jitscope_recording_take_text(struct jitscope_recording *recording, char *text) {
    const char *kept = jitscope_recording_text(recording, text);
    free(text);
    return kept;
}

static inline const char *jitscope_recording_read_text(struct jitscope_recording *recording,
                                                       struct jitscope_reader *body) {
    return jitscope_recording_text(recording, jitscope_reader_string(body));
}

static inline void *jitscope_recording_allocate(struct jitscope_recording *recording, size_t count,
                                                size_t item_size) {
    return jitscope_must_have(jitscope_arena_allocate(&recording->arena, count, item_size));
}

/* Reads the count of items that are stored in at least `stored_size` bytes each, and allocates for them. */
static inline void *jitscope_recording_read_array(struct jitscope_recording *recording,
                                                  struct jitscope_reader *body, size_t stored_size,
                                                  size_t item_size, size_t *count_out) {
    uint64_t count = jitscope_reader_uleb(body);
    *count_out = jitscope_reader_expect(body, count, stored_size) ? count : 0;
    return jitscope_recording_allocate(recording, *count_out, item_size);
}

#endif
