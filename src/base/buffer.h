/* A growing run of bytes. Zero it to start. Numbers are written in this machine's byte order.
 *
 * A failed allocation sets `failed` and makes later writes do nothing, so a writer checks once, at its end.
 */
#ifndef JITSCOPE_BASE_BUFFER_H
#define JITSCOPE_BASE_BUFFER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct jitscope_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

void jitscope_buffer_free(struct jitscope_buffer *buffer);

/* Makes room for `extra` more bytes. */
bool jitscope_buffer_reserve(struct jitscope_buffer *buffer, size_t extra);

/* Empties the buffer and forgets a failure, keeping the memory. */
static inline void jitscope_buffer_clear(struct jitscope_buffer *buffer) {
    buffer->size = 0;
    buffer->failed = false;
}

/* Adds `size` bytes for the caller to fill in. Returns them, or NULL. */
static inline uint8_t *jitscope_buffer_extend(struct jitscope_buffer *buffer, size_t size) {
    if ((buffer->failed || size >= buffer->capacity - buffer->size) && !jitscope_buffer_reserve(buffer, size))
        return NULL;
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static inline void jitscope_buffer_bytes(struct jitscope_buffer *buffer, const void *bytes, size_t size) {
    uint8_t *target = size ? jitscope_buffer_extend(buffer, size) : NULL;
    if (target)
        memcpy(target, bytes, size);
}

static inline void jitscope_buffer_u8(struct jitscope_buffer *buffer, uint8_t value) {
    jitscope_buffer_bytes(buffer, &value, sizeof value);
}

static inline void jitscope_buffer_u16(struct jitscope_buffer *buffer, uint16_t value) {
    jitscope_buffer_bytes(buffer, &value, sizeof value);
}

static inline void jitscope_buffer_u32(struct jitscope_buffer *buffer, uint32_t value) {
    jitscope_buffer_bytes(buffer, &value, sizeof value);
}

static inline void jitscope_buffer_u64(struct jitscope_buffer *buffer, uint64_t value) {
    jitscope_buffer_bytes(buffer, &value, sizeof value);
}

/* Writes the text with its NUL. */
static inline void jitscope_buffer_string(struct jitscope_buffer *buffer, const char *text) {
    jitscope_buffer_bytes(buffer, text, strlen(text) + 1);
}

/* These three write text with no NUL, several times as fast as printf. */
static inline void jitscope_buffer_text(struct jitscope_buffer *buffer, const char *text) {
    jitscope_buffer_bytes(buffer, text, strlen(text));
}

static inline void jitscope_buffer_spaces(struct jitscope_buffer *buffer, size_t count) {
    uint8_t *spaces = jitscope_buffer_extend(buffer, count);
    if (spaces)
        memset(spaces, ' ', count);
}

void jitscope_buffer_decimal(struct jitscope_buffer *buffer, uint64_t value);

void jitscope_buffer_uleb(struct jitscope_buffer *buffer, uint64_t value);
void jitscope_buffer_sleb(struct jitscope_buffer *buffer, int64_t value);
void jitscope_buffer_zeros(struct jitscope_buffer *buffer, size_t count);

/* Pads with zeros to a multiple of `alignment`, a power of two. */
void jitscope_buffer_align(struct jitscope_buffer *buffer, size_t alignment);

/* Overwrites bytes written earlier, such as a length. */
void jitscope_buffer_patch(struct jitscope_buffer *buffer, size_t offset, const void *bytes, size_t size);

/* Appends text. A NUL follows it but is not counted in `size`. */
__attribute__((format(printf, 2, 3))) void jitscope_buffer_printf(struct jitscope_buffer *buffer,
                                                                  const char *format, ...);
__attribute__((format(printf, 2, 0))) void jitscope_buffer_vprintf(struct jitscope_buffer *buffer,
                                                                   const char *format, va_list arguments);

/* Appends two hexadecimal digits for each byte, as text. */
void jitscope_buffer_hex(struct jitscope_buffer *buffer, const void *bytes, size_t size);

/* Drops the first `count` bytes. */
void jitscope_buffer_consume(struct jitscope_buffer *buffer, size_t count);

#endif
