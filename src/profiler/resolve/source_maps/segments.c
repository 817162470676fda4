#include "profiler/resolve/source_maps/segments.h"

#include <errno.h>

#include "base/must.h"
#include "profiler/resolve/source_maps/base64.h"

/* A segment has the first of these, the first four, or all. Each is given less that of the segment before. */
enum field { GENERATED_COLUMN, SOURCE, ORIGINAL_LINE, ORIGINAL_COLUMN, NAME, FIELD_COUNT };

enum { DIGIT_BITS = 5, CONTINUES = 1 << DIGIT_BITS, MAX_SHIFT = 30 };

struct decoder {
    const struct jitscope_map_section *section;
    const char *at, *end;
    uint32_t line;
    int64_t fields[FIELD_COUNT];
};

/* The lowest bits come first, and the very lowest is the sign. */
static bool add_number(struct decoder *decoder, int64_t *sum) {
    int64_t number = 0;
    for (int shift = 0; shift <= MAX_SHIFT && decoder->at < decoder->end; shift += DIGIT_BITS) {
        int digit = jitscope_base64_digit(*decoder->at);
        if (digit < 0)
            return false;
        decoder->at++;
        number |= (int64_t)(digit & (CONTINUES - 1)) << shift;
        if (!(digit & CONTINUES)) {
            *sum += number & 1 ? -(number >> 1) : number >> 1;
            return *sum >= 0 && *sum <= INT32_MAX;
        }
    }
    return false;
}

static bool is_at_separator(const struct decoder *decoder) {
    return decoder->at == decoder->end || *decoder->at == ',' || *decoder->at == ';';
}

/* Returns what it expected and did not find, or NULL. */
static const char *read_segment(struct decoder *decoder, struct jitscope_map_segment *segment) {
    const struct jitscope_map_section *section = decoder->section;
    int64_t *fields = decoder->fields;
    size_t count = 0;
    for (; count < FIELD_COUNT && !is_at_separator(decoder); count++)
        if (!add_number(decoder, &fields[count]))
            return "a number in range";
    if (!is_at_separator(decoder) || (count > SOURCE && count < NAME))
        return "a segment of 1, 4 or 5 numbers";
    struct jitscope_map_place generated = {decoder->line, (uint32_t)fields[GENERATED_COLUMN]};
    *segment =
        (struct jitscope_map_segment){.generated = jitscope_map_place_shift(generated, section->start)};
    if (count == SOURCE)
        return NULL;
    if (fields[SOURCE] >= section->source_count)
        return "one of its sources";
    if (count > NAME && fields[NAME] >= section->name_count)
        return "one of its names";
    segment->original =
        (struct jitscope_map_place){(uint32_t)fields[ORIGINAL_LINE], (uint32_t)fields[ORIGINAL_COLUMN]};
    segment->source = section->earlier_sources + (uint32_t)fields[SOURCE] + 1;
    segment->name = count > NAME ? section->earlier_names + (uint32_t)fields[NAME] + 1 : 0;
    return NULL;
}

int jitscope_map_segments_decode(const struct jitscope_map_section *section, struct jitscope_error *error,
                                 struct jitscope_map_segments *segments) {
    struct decoder decoder = {section, section->mappings, .end = section->mappings + section->size};
    while (decoder.at < decoder.end) {
        if (is_at_separator(&decoder)) {
            if (*decoder.at++ == ';') {
                decoder.line++;
                decoder.fields[GENERATED_COLUMN] = 0;
            }
            continue;
        }
        struct jitscope_map_segment segment;
        const char *expected = read_segment(&decoder, &segment);
        if (expected)
            return jitscope_error_set(error, -EINVAL, "expected %s at offset %td of its mappings", expected,
                                      decoder.at - section->mappings);
        if (segments->list.count >= JITSCOPE_MAX_MAP_SEGMENTS)
            return jitscope_error_set(error, -EFBIG, "it has more than %d segments",
                                      JITSCOPE_MAX_MAP_SEGMENTS);
        JITSCOPE_MUST_APPEND(&segments->list, segment);
    }
    return 0;
}

static int compare_segments(const void *left, const void *right) {
    return jitscope_map_place_compare(((const struct jitscope_map_segment *)left)->generated,
                                      ((const struct jitscope_map_segment *)right)->generated);
}

void jitscope_map_segments_sort(struct jitscope_map_segments *segments) {
    for (size_t i = 1; i < segments->list.count; i++) {
        if (compare_segments(&segments->list.items[i - 1], &segments->list.items[i]) > 0) {
            JITSCOPE_ARRAY_SORT(&segments->list, compare_segments);
            return;
        }
    }
}

size_t jitscope_map_segments_count_up_to(const struct jitscope_map_segments *segments,
                                         struct jitscope_map_place place) {
    size_t low = 0;
    for (size_t high = segments->list.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (jitscope_map_place_compare(segments->list.items[middle].generated, place) > 0)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const struct jitscope_map_segment *jitscope_map_segments_find(const struct jitscope_map_segments *segments,
                                                              struct jitscope_map_place place) {
    size_t count = jitscope_map_segments_count_up_to(segments, place);
    const struct jitscope_map_segment *segment = count ? &segments->list.items[count - 1] : NULL;
    return segment && segment->generated.line == place.line && segment->source ? segment : NULL;
}
