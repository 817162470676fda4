#include "format/pgo/proflines.h"

#include <errno.h>

#include "base/array.h"
#include "format/pgo/profrecord.h"

enum { SEARCH_STEP = 256 };

static const char utf8_mark[] = "\xef\xbb\xbf";

static bool is_space(char character) {
    return character == ' ' || character == '\t';
}

struct jitscope_profspan jitscope_profspan_trim(struct jitscope_profspan span) {
    for (; span.size && is_space(span.text[0]); span.size--)
        span.text++;
    while (span.size && is_space(span.text[span.size - 1]))
        span.size--;
    return span;
}

static bool has_prefix(struct jitscope_profspan span, const char *prefix) {
    return span.size >= strlen(prefix) && memcmp(span.text, prefix, strlen(prefix)) == 0;
}

/* strtoull would need a NUL after the digits, and takes "-1". */
bool jitscope_profspan_number(struct jitscope_profspan span, uint64_t *number_out) {
    static const char digits[] = "0123456789abcdef";
    const char lower_case = 'a' ^ 'A';
    span = jitscope_profspan_trim(span);
    bool hexadecimal = has_prefix(span, "0x") || has_prefix(span, "0X");
    size_t start = hexadecimal ? strlen("0x") : 0;
    unsigned base = hexadecimal ? 16 : 10;
    uint64_t number = 0;
    for (size_t i = start; i < span.size; i++) {
        const char *digit =
            memchr(digits, span.text[i] > '9' ? span.text[i] | lower_case : span.text[i], base);
        if (!digit || __builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit - digits, &number))
            return false;
    }
    *number_out = number;
    return span.size > start;
}

static struct jitscope_profspan read_line(struct jitscope_reader *reader) {
    const char *text = (const char *)reader->data + reader->position;
    size_t size = 0, left = jitscope_reader_left(reader);
    /* In steps, so that a file whose lines end with \r alone is not searched to its end for each. */
    for (const char *end = NULL; !end && size < left;) {
        size_t step = JITSCOPE_MIN(left - size, SEARCH_STEP);
        const char *feed = memchr(text + size, '\n', step);
        end = memchr(text + size, '\r', feed ? (size_t)(feed - text) - size : step);
        end = end ? end : feed;
        size = end ? (size_t)(end - text) : size + step;
    }
    struct jitscope_profspan line = {text, size}, rest = {text + size, left - size};
    reader->position += size + (has_prefix(rest, "\r\n") ? strlen("\r\n") : rest.size > 0);
    if (has_prefix(line, utf8_mark))
        line = (struct jitscope_profspan){text + strlen(utf8_mark), size - strlen(utf8_mark)};
    return jitscope_profspan_trim(line);
}

void jitscope_proflines_advance(struct jitscope_proflines *lines) {
    do {
        lines->offset = lines->reader.position;
        lines->number++;
        lines->line = read_line(&lines->reader);
        if (has_prefix(lines->line, "#"))
            lines->line.size = 0;
    } while (!lines->line.size && jitscope_reader_left(&lines->reader));
}

int jitscope_profspan_open(const void *bytes, size_t size, struct jitscope_error *error,
                           struct jitscope_profspan *text_out) {
    struct jitscope_reader reader = jitscope_reader_over(bytes, size);
    struct jitscope_profspan all = {(const char *)reader.data, size};
    if (has_prefix(all, "\xff\xfe") || has_prefix(all, "\xfe\xff"))
        return jitscope_profrecord_fail(error, 0, "this is UTF-16 text; save it as UTF-8");
    const uint8_t *nul = memchr(reader.data, 0, size);
    if (nul)
        return jitscope_profrecord_fail(error, nul - reader.data,
                                        "expected UTF-8 text, but found a NUL byte");
    size_t start = has_prefix(all, utf8_mark) ? strlen(utf8_mark) : 0;
    *text_out = (struct jitscope_profspan){all.text + start, size - start};
    return 0;
}

int jitscope_proflines_open(const void *bytes, size_t size, struct jitscope_error *error,
                            struct jitscope_proflines *lines_out) {
    struct jitscope_profspan text;
    int result = jitscope_profspan_open(bytes, size, error, &text);
    if (result < 0)
        return result;
    *lines_out = (struct jitscope_proflines){.reader = jitscope_reader_over(bytes, size)};
    jitscope_proflines_advance(lines_out);
    return 0;
}
