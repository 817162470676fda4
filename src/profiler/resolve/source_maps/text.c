#include "profiler/resolve/source_maps/text.h"

#include "base/must.h"
#include "base/text.h"

enum { BYTE_ORDER_MARK = 0xfeff, REPLACEMENT = 0xfffd, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00 };

struct jitscope_js_text jitscope_js_text_adopt(uint16_t *units, uint32_t length) {
    struct jitscope_js_text text = {.length = length};
    text.units = units;
    JITSCOPE_MUST_APPEND(&text.line_starts, 0);
    for (uint32_t i = 0; i < length; i++)
        if (jitscope_js_unit_ends_line(units[i]) &&
            !(units[i] == '\r' && jitscope_js_text_at(&text, i + 1) == '\n'))
            JITSCOPE_MUST_APPEND(&text.line_starts, i + 1);
    return text;
}

/* For a character that is not ASCII. What is left of a broken one counts as one, as it does in browsers. */
static uint32_t take_point(const uint8_t **at, const uint8_t *end) {
    uint8_t lead = *(*at)++;
    if (lead < 0xc2 || lead > 0xf4)
        return REPLACEMENT;
    unsigned following = 1 + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t point = lead & (0x3fU >> following);
    for (; following > 0 && *at < end && (**at & 0xc0) == 0x80; following--)
        point = point << 6 | (*(*at)++ & 0x3fU);
    return following || point > 0x10ffff ? REPLACEMENT : point;
}

struct jitscope_js_text jitscope_js_text_decode(const void *bytes, size_t size) {
    uint16_t *units = jitscope_must_allocate(size, sizeof *units);
    uint32_t length = 0;
    for (const uint8_t *at = size ? bytes : (const void *)"", *end = at + size; at < end;) {
        uint32_t point = *at < 0x80 ? *at++ : take_point(&at, end);
        if (point > UINT16_MAX) {
            units[length++] = (uint16_t)(HIGH_SURROGATE + ((point - 0x10000) >> 10));
            point = LOW_SURROGATE + (point & 0x3ff);
        }
        if (length > 0 || point != BYTE_ORDER_MARK)
            units[length++] = (uint16_t)point;
    }
    return jitscope_js_text_adopt(units, length);
}

void jitscope_js_text_free(struct jitscope_js_text *text) {
    free(text->units);
    free(text->line_starts.items);
    *text = (struct jitscope_js_text){0};
}

/* Without what ends it. A line that is not there is empty. */
static uint32_t line_length(const struct jitscope_js_text *text, size_t line) {
    if (line >= text->line_starts.count)
        return 0;
    uint32_t start = text->line_starts.items[line],
             end = line + 1 < text->line_starts.count ? text->line_starts.items[line + 1] : text->length;
    while (end > start && jitscope_js_unit_ends_line(text->units[end - 1]))
        end--;
    return end - start;
}

bool jitscope_js_text_has_same_lines(const struct jitscope_js_text *a, const struct jitscope_js_text *b) {
    for (size_t line = 0; line < JITSCOPE_MAX(a->line_starts.count, b->line_starts.count); line++) {
        uint32_t length = line_length(a, line);
        if (length != line_length(b, line) ||
            (length && memcmp(a->units + a->line_starts.items[line], b->units + b->line_starts.items[line],
                              length * sizeof *a->units) != 0))
            return false;
    }
    return true;
}

struct jitscope_map_place jitscope_js_text_place(const struct jitscope_js_text *text, uint32_t position) {
    const uint32_t *first = text->line_starts.items, *start = first;
    for (size_t count = text->line_starts.count; count > 1; count -= count / 2)
        if (start[count / 2] <= position)
            start += count / 2;
    return (struct jitscope_map_place){(uint32_t)(start - first), position - *start};
}

bool jitscope_js_text_position(const struct jitscope_js_text *text, struct jitscope_map_place place,
                               uint32_t *position_out) {
    if (place.line >= text->line_starts.count || place.column > line_length(text, place.line))
        return false;
    *position_out = text->line_starts.items[place.line] + place.column;
    return true;
}

void jitscope_js_text_append(const struct jitscope_js_text *text, uint32_t start, uint32_t end,
                             struct jitscope_buffer *buffer) {
    size_t first = buffer->size;
    jitscope_buffer_printf(buffer, "%s", "");
    for (uint32_t i = start; i < end; i++) {
        char spelled[sizeof(uint32_t) + 1];
        jitscope_text_encode(text->units[i], spelled);
        jitscope_buffer_printf(buffer, "%s", spelled);
    }
    char *appended = (char *)jitscope_must_have(buffer->failed ? NULL : buffer->data) + first;
    jitscope_text_join_surrogates(appended);
    buffer->size = first + strlen(appended);
}
