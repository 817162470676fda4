#include "base/text.h"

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
    for (size_t length; (length = printable_character((const unsigned char *)text + span));)
        span += length;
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
