#include "format/profiler/perfmap.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"

enum { HEX_DIGIT_BITS = 4, SHORTEST_NAME = 3 };

struct span {
    const char *next, *end;
};

static bool is_space(char character) {
    return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

static bool skip_prefix(struct span *span, const char *prefix) {
    size_t length = strlen(prefix);
    if ((size_t)(span->end - span->next) < length || memcmp(span->next, prefix, length) != 0)
        return false;
    span->next += length;
    return true;
}

static void skip_spaces(struct span *span) {
    while (span->next < span->end && is_space(*span->next))
        span->next++;
}

static int hex_digit(char character) {
    if (character >= '0' && character <= '9')
        return character - '0';
    if (character >= 'a' && character <= 'f')
        return character - 'a' + 10;
    return character >= 'A' && character <= 'F' ? character - 'A' + 10 : -1;
}

/* Reads a number and the spaces after it. strtoull would need a NUL, and would take a sign. */
static bool read_number(struct span *span, uint64_t *value_out) {
    if (!skip_prefix(span, "0x"))
        skip_prefix(span, "0X");
    const char *first = span->next;
    uint64_t value = 0;
    for (; span->next < span->end && !is_space(*span->next); span->next++) {
        int digit = hex_digit(*span->next);
        if (digit < 0 || value > UINT64_MAX >> HEX_DIGIT_BITS)
            return false;
        value = value << HEX_DIGIT_BITS | (uint64_t)digit;
    }
    bool has_digits = span->next > first;
    skip_spaces(span);
    *value_out = value;
    return has_digits;
}

int jitscope_perfmap_parse_line(const char *line, size_t length, struct jitscope_error *error,
                                struct jitscope_perfmap_entry *entry_out) {
    if (memchr(line, 0, length))
        return jitscope_error_set(error, -EINVAL,
                                  "expected text, but found a NUL byte (is the file UTF-16?)");
    struct span span = {line, line + length};
    skip_prefix(&span, "\xef\xbb\xbf");
    skip_spaces(&span);
    while (span.end > span.next && is_space(span.end[-1]))
        span.end--;
    if (span.next == span.end)
        return 0;
    if (memchr(span.next, '\r', (size_t)(span.end - span.next)))
        return jitscope_error_set(error, -EINVAL, "expected lines to end in LF or CRLF, but found a lone CR");

    uint64_t address, size;
    if (!read_number(&span, &address))
        return jitscope_error_set(error, -EINVAL, "expected a 64-bit start address in hex");
    if (!read_number(&span, &size))
        return jitscope_error_set(error, -EINVAL, "expected a size in hex after the address");
    if (size > UINT64_MAX - address)
        return jitscope_error_set(error, -EINVAL, "the code would end past the last address");
    if (span.next == span.end)
        return jitscope_error_set(error, -EINVAL, "expected a name after the size");
    *entry_out = (struct jitscope_perfmap_entry){address, size, span.next, (size_t)(span.end - span.next)};
    return 1;
}

void jitscope_perfmap_write_line(struct jitscope_buffer *buffer, uint64_t address, uint64_t size,
                                 const char *name) {
    jitscope_buffer_printf(buffer, "%" PRIx64 " %" PRIx64 " ", address, size);
    jitscope_text_append_printable(buffer, name);
    /* perf drops a line whose name is shorter than this. */
    for (size_t length = strlen(name); length < SHORTEST_NAME; length++)
        jitscope_buffer_u8(buffer, ' ');
    jitscope_buffer_u8(buffer, '\n');
}
