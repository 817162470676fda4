#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"

void jitscope_buffer_free(struct jitscope_buffer *buffer) {
    free(buffer->data);
    *buffer = (struct jitscope_buffer){0};
}

bool jitscope_buffer_reserve(struct jitscope_buffer *buffer, size_t extra) {
    /* One spare byte keeps `data` non-NULL, and leaves room for the NUL of printf. */
    if (extra >= SIZE_MAX - buffer->size ||
        jitscope_array_reserve(&buffer->data, &buffer->capacity, buffer->size + extra + 1, 1) < 0)
        buffer->failed = true;
    return !buffer->failed;
}

void jitscope_buffer_decimal(struct jitscope_buffer *buffer, uint64_t value) {
    size_t size = 1;
    for (uint64_t rest = value / 10; rest; rest /= 10)
        size++;
    for (uint8_t *digits = jitscope_buffer_extend(buffer, size); digits && size; value /= 10)
        digits[--size] = '0' + value % 10;
}

void jitscope_buffer_uleb(struct jitscope_buffer *buffer, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        jitscope_buffer_u8(buffer, (uint8_t)(value | 0x80));
    jitscope_buffer_u8(buffer, (uint8_t)value);
}

void jitscope_buffer_sleb(struct jitscope_buffer *buffer, int64_t value) {
    for (; value < -0x40 || value >= 0x40; value >>= 7)
        jitscope_buffer_u8(buffer, (uint8_t)(value | 0x80));
    jitscope_buffer_u8(buffer, (uint8_t)(value & 0x7f));
}

void jitscope_buffer_zeros(struct jitscope_buffer *buffer, size_t count) {
    uint8_t *target = jitscope_buffer_extend(buffer, count);
    if (target)
        memset(target, 0, count);
}

void jitscope_buffer_align(struct jitscope_buffer *buffer, size_t alignment) {
    jitscope_buffer_zeros(buffer, -buffer->size & (alignment - 1));
}

void jitscope_buffer_patch(struct jitscope_buffer *buffer, size_t offset, const void *bytes, size_t size) {
    if (!buffer->failed)
        memcpy(buffer->data + offset, bytes, size);
}

void jitscope_buffer_vprintf(struct jitscope_buffer *buffer, const char *format, va_list arguments) {
    for (size_t needed = 0; jitscope_buffer_reserve(buffer, needed);) {
        size_t room = buffer->capacity - buffer->size;
        va_list copy;
        va_copy(copy, arguments);
        int length = vsnprintf((char *)buffer->data + buffer->size, room, format, copy);
        va_end(copy);
        needed = length < 0 ? SIZE_MAX : (size_t)length;
        if (needed < room) {
            buffer->size += needed;
            return;
        }
    }
}

void jitscope_buffer_printf(struct jitscope_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    jitscope_buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void jitscope_buffer_hex(struct jitscope_buffer *buffer, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        jitscope_buffer_printf(buffer, "%02x", ((const uint8_t *)bytes)[i]);
}

void jitscope_buffer_consume(struct jitscope_buffer *buffer, size_t count) {
    buffer->size -= count;
    if (count && buffer->size)
        memmove(buffer->data, buffer->data + count, buffer->size);
}
