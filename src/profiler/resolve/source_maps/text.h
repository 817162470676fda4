/* The text of a script or of an original, in the UTF-16 units that JavaScript and its maps count. */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_TEXT_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_TEXT_H

#include "base/buffer.h"
#include "profiler/resolve/source_maps/segments.h"

/* Zeroed, it stands for a text that is not to be had. */
struct jitscope_js_text {
    uint16_t *units;
    uint32_t length;
    JITSCOPE_ARRAY(uint32_t) line_starts;
};

/* Takes over the units. */
struct jitscope_js_text jitscope_js_text_adopt(uint16_t *units, uint32_t length);

/* From UTF-8, without its byte order mark. */
struct jitscope_js_text jitscope_js_text_decode(const void *bytes, size_t size);
void jitscope_js_text_free(struct jitscope_js_text *text);

/* Whether two texts have the same lines, however those end. */
bool jitscope_js_text_has_same_lines(const struct jitscope_js_text *a, const struct jitscope_js_text *b);

struct jitscope_map_place jitscope_js_text_place(const struct jitscope_js_text *text, uint32_t position);

/* Fails for a place past the end of its line. */
bool jitscope_js_text_position(const struct jitscope_js_text *text, struct jitscope_map_place place,
                               uint32_t *position_out);

/* Appends UTF-8, with a NUL after it that is not counted. */
void jitscope_js_text_append(const struct jitscope_js_text *text, uint32_t start, uint32_t end,
                             struct jitscope_buffer *buffer);

/* 0 past the end. */
static inline uint16_t jitscope_js_text_at(const struct jitscope_js_text *text, uint32_t position) {
    return position < text->length ? text->units[position] : 0;
}

static inline bool jitscope_js_unit_ends_line(uint16_t unit) {
    return unit <= '\r' ? unit == '\n' || unit == '\r' : (unit | 1) == 0x2029;
}

static inline bool jitscope_js_unit_is_space(uint16_t unit) {
    return unit <= ' ' || unit == 0xa0 || unit == 0xfeff || jitscope_js_unit_ends_line(unit);
}

/* Whether it may be in a name, a keyword or a number. */
static inline bool jitscope_js_unit_is_in_word(uint16_t unit) {
    if (unit >= 0x80)
        return !jitscope_js_unit_is_space(unit);
    return (unsigned)(unit | 0x20) - 'a' < 26 || (unsigned)unit - '0' < 10 || unit == '_' || unit == '$';
}

#endif
