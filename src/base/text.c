#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

/* The length of the printable character at `text`, or 0. mbrtowc would tie the answer to the host's locale.
 */
static size_t printable_character(const unsigned char *text) {
    if (*text < 0x80)
        return *text >= ' ' && *text != 0x7f;
    size_t length = (size_t)__builtin_clz(~((unsigned)*text << 24));
    if (length < 2 || length > 4)
        return 0;
    uint32_t point = *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3fU);
    }
    static const uint32_t lowest[] = {[2] = 0xa0 /* past the C1 controls */, [3] = 0x800, [4] = 0x10000};
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    bool reorders_text = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return point < lowest[length] || point > 0x10ffff || surrogate || reorders_text ? 0 : length;
}

static size_t printable_span(const char *text) {
    size_t span = 0;
    for (size_t length = 1; length; span += length) {
        span += jitscope_text_plain_span(text + span);
        length = text[span] ? printable_character((const unsigned char *)text + span) : 0;
    }
    return span;
}

bool jitscope_text_is_printable(const char *text) {
    return text[printable_span(text)] == 0;
}

void jitscope_text_append_printable(struct jitscope_buffer *buffer, const char *text) {
    while (*text) {
        size_t span = printable_span(text);
        jitscope_buffer_bytes(buffer, text, span);
        text += span;
        if (*text)
            jitscope_buffer_printf(buffer, "\\x%02x", (unsigned char)*text++);
    }
    if (jitscope_buffer_reserve(buffer, 0))
        buffer->data[buffer->size] = 0;
}

void jitscope_text_print(FILE *stream, const char *text) {
    while (*text) {
        size_t span = printable_span(text);
        fwrite(text, 1, span, stream);
        text += span;
        if (*text)
            fprintf(stream, "\\x%02x", (unsigned char)*text++);
    }
}

bool jitscope_text_encode(uint32_t point, char *text_out) {
    static const uint8_t leads[] = {[1] = 0, [2] = 0xc0, [3] = 0xe0, [4] = 0xf0};
    size_t length = 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    if (point > 0x10ffff)
        return false;
    text_out[length] = '\0';
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        text_out[i] = (char)(0x80 | (point & 0x3f));
    text_out[0] = (char)(leads[length] | point);
    return printable_character((const unsigned char *)text_out) > 0;
}

/* The ten bits of the surrogate at `text` whose second byte starts as `half` does, or -1. */
static int32_t read_surrogate(const unsigned char *text, unsigned half) {
    if (text[0] != 0xed || (text[1] & 0xf0) != half || (text[2] & 0xc0) != 0x80)
        return -1;
    return (text[1] & 0x0f) << 6 | (text[2] & 0x3f);
}

void jitscope_text_join_surrogates(char *text) {
    char *end = text;
    while (*text) {
        int32_t high = read_surrogate((unsigned char *)text, 0xa0);
        int32_t low = high < 0 ? -1 : read_surrogate((unsigned char *)text + 3, 0xb0);
        if (low < 0) {
            *end++ = *text++;
            continue;
        }
        jitscope_text_encode(0x10000 + (high << 10 | low), end);
        end += 4;
        text += 6;
    }
    *end = '\0';
}

void jitscope_text_unescape_url(char *text) {
    char *end = text;
    while (*text) {
        bool is_escape =
            text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        int byte = is_escape ? (int)strtol((const char[]){text[1], text[2], '\0'}, NULL, 16) : 0;
        *end++ = (char)(byte ? byte : *text);
        text += byte ? strlen("%NN") : 1;
    }
    *end = '\0';
}

void jitscope_text_drop_cut_character(char *text) {
    char *rest = text + printable_span(text);
    size_t length = (unsigned char)*rest >= 0xc2 ? 1 : 0;
    while (length > 0 && ((unsigned char)rest[length] & 0xc0) == 0x80)
        length++;
    if (length < 4 && rest[length] == '\0')
        *rest = '\0';
}
