/* A bounded reader of untrusted bytes.
 *
 * The first read that does not fit sets `failed` and leaves `position` where it was; that read and all later
 * ones give zeros. A parser can therefore read a whole record and check once.
 */
#ifndef JITSCOPE_BASE_READER_H
#define JITSCOPE_BASE_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct jitscope_reader {
    const uint8_t *data;
    size_t size;
    size_t position;
    bool swapped; /* the data's byte order is not this machine's */
    bool failed;
};

static inline struct jitscope_reader jitscope_reader_over(const void *data, size_t size) {
    return (struct jitscope_reader){.data = data ? data : (const void *)"", .size = size};
}

static inline size_t jitscope_reader_left(const struct jitscope_reader *reader) {
    return reader->failed ? 0 : reader->size - reader->position;
}

/* Returns the next `size` bytes, or NULL. */
static inline const uint8_t *jitscope_reader_bytes(struct jitscope_reader *reader, uint64_t size) {
    if (reader->failed || size > reader->size - reader->position) {
        reader->failed = true;
        return NULL;
    }
    reader->position += size;
    return reader->data + reader->position - size;
}

/* Returns a reader of the next `size` bytes alone. */
static inline struct jitscope_reader jitscope_reader_slice(struct jitscope_reader *reader, uint64_t size) {
    const uint8_t *bytes = jitscope_reader_bytes(reader, size);
    return (struct jitscope_reader){bytes ? bytes : (const void *)"", bytes ? size : 0, 0, reader->swapped,
                                    reader->failed};
}

/* Fails unless `count` items of at least `item_size` bytes are left. Call it before allocating for them. */
static inline bool jitscope_reader_expect(struct jitscope_reader *reader, uint64_t count, size_t item_size) {
    if (count > jitscope_reader_left(reader) / item_size)
        reader->failed = true;
    return !reader->failed;
}

static inline void jitscope_reader_copy(struct jitscope_reader *reader, void *target, size_t size) {
    const uint8_t *bytes = jitscope_reader_bytes(reader, size);
    if (bytes)
        memcpy(target, bytes, size);
    else
        memset(target, 0, size);
}

static inline uint8_t jitscope_reader_u8(struct jitscope_reader *reader) {
    const uint8_t *byte = jitscope_reader_bytes(reader, 1);
    return byte ? *byte : 0;
}

static inline uint16_t jitscope_reader_u16(struct jitscope_reader *reader) {
    uint16_t value;
    jitscope_reader_copy(reader, &value, sizeof value);
    return reader->swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t jitscope_reader_u32(struct jitscope_reader *reader) {
    uint32_t value;
    jitscope_reader_copy(reader, &value, sizeof value);
    return reader->swapped ? __builtin_bswap32(value) : value;
}

static inline uint64_t jitscope_reader_u64(struct jitscope_reader *reader) {
    uint64_t value;
    jitscope_reader_copy(reader, &value, sizeof value);
    return reader->swapped ? __builtin_bswap64(value) : value;
}

static inline uint64_t jitscope_reader_leb(struct jitscope_reader *reader, bool is_signed) {
    const uint8_t *bytes = reader->data + reader->position;
    size_t left = jitscope_reader_left(reader);
    uint64_t value = 0;
#pragma GCC unroll 10
    for (size_t length = 0, shift = 0; shift < 64; shift += 7) {
        if (length == left)
            break;
        uint8_t byte = bytes[length++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && (byte & 0x40) && shift < 57)
            value |= UINT64_MAX << (shift + 7);
        reader->position += length;
        return value;
    }
    reader->failed = true;
    return 0;
}

static inline uint64_t jitscope_reader_uleb(struct jitscope_reader *reader) {
    return jitscope_reader_leb(reader, false);
}

static inline int64_t jitscope_reader_sleb(struct jitscope_reader *reader) {
    return (int64_t)jitscope_reader_leb(reader, true);
}

/* Returns the next NUL-terminated string, or "". */
static inline const char *jitscope_reader_string(struct jitscope_reader *reader) {
    size_t length = strnlen((const char *)reader->data + reader->position, jitscope_reader_left(reader));
    const uint8_t *text = jitscope_reader_bytes(reader, length + 1);
    return text ? (const char *)text : "";
}

/* Skips to the next multiple of `alignment`, a power of two. */
static inline void jitscope_reader_align(struct jitscope_reader *reader, size_t alignment) {
    jitscope_reader_bytes(reader, -reader->position & (alignment - 1));
}

#endif
