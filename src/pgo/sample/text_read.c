#include <strings.h>

#include "format/pgo/proflines.h"
#include "pgo/sample/faults.h"
#include "pgo/sample/readers.h"

enum { MOST_QUOTED = 120 };

typedef struct jitscope_profspan span;

struct text_reader {
    struct jitscope_sample_input *input;
    struct jitscope_proflines lines;
    JITSCOPE_ARRAY(struct jitscope_sample_frame) callers;
    bool has_functions;
};

static int fail_as(const struct text_reader *reader, const char *fault, const char *expected) {
    const struct jitscope_proflines *lines = &reader->lines;
    return JITSCOPE_SAMPLE_FAIL(reader->input->error, fault, lines->offset,
                                "line %zu: expected %s, found `%.*s`", lines->number, expected,
                                (int)JITSCOPE_MIN(lines->line.size, MOST_QUOTED), lines->line.text);
}

static int fail(const struct text_reader *reader, const char *expected) {
    return fail_as(reader, reader->has_functions ? JITSCOPE_SAMPLE_MALFORMED : JITSCOPE_SAMPLE_UNRECOGNIZED,
                   expected);
}

static span after(span text, size_t count) {
    return (span){text.text + count, text.size - count};
}

static bool take_word(span *text, const char *word) {
    size_t size = strlen(word);
    if (text->size < size || strncasecmp(text->text, word, size) != 0)
        return false;
    *text = after(*text, size);
    return true;
}

static bool take(span *text, char character) {
    if (!text->size || text->text[0] != character)
        return false;
    *text = after(*text, 1);
    return true;
}

static bool take_spaces(span *text) {
    size_t size = text->size;
    while (take(text, ' ') || take(text, '\t'))
        continue;
    return text->size < size;
}

static inline bool take_number(span *text, uint64_t most, uint64_t *number_out) {
    uint64_t number = 0;
    size_t size = 0;
    for (; size < text->size && text->text[size] >= '0' && text->text[size] <= '9'; size++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, text->text[size] - '0', &number))
            return false;
    *text = after(*text, size);
    *number_out = number;
    return size && number <= most;
}

/* A number that ends a word. */
static inline bool take_count(span *text, uint64_t *count_out) {
    span rest = *text;
    if (!take_number(&rest, UINT64_MAX, count_out) || (rest.size && !take_spaces(&rest)))
        return false;
    *text = rest;
    return true;
}

/* Names that are not mangled have colons and spaces of their own, so these two go by the numbers. This one
 * takes ":COUNT" off the end. */
static bool take_last_count(span *text, uint64_t *count_out) {
    const char *colon = memrchr(text->text, ':', text->size);
    if (!colon || colon == text->text)
        return false;
    span digits = after(*text, colon + 1 - text->text);
    text->size = colon - text->text;
    return take_number(&digits, UINT64_MAX, count_out) && !digits.size;
}

static bool take_pair(span *text, span *name_out, uint64_t *count_out) {
    span rest = *text;
    for (const char *colon; (colon = memchr(rest.text, ':', rest.size));) {
        rest = after(rest, colon + 1 - rest.text);
        if (take_count(&rest, count_out)) {
            *name_out = (span){text->text, colon - text->text};
            *text = rest;
            return name_out->size > 0;
        }
    }
    return false;
}

static bool take_place(span *text, struct jitscope_sample_place *place_out) {
    uint64_t line, discriminator = 0;
    if (!take_number(text, UINT32_MAX, &line) ||
        (take(text, '.') && !take_number(text, UINT32_MAX, &discriminator)))
        return false;
    *place_out = (struct jitscope_sample_place){line, discriminator};
    return true;
}

static uint32_t number_of(const struct text_reader *reader, span name) {
    return jitscope_sample_name_add(reader->input->profile->names, name.text, name.size);
}

/* Takes ":LINE[.DISCRIMINATOR]" off the end of a frame. A line may be above its function's first. */
static bool take_call_place(span *frame, struct jitscope_sample_place *place_out) {
    const char *colon = memrchr(frame->text, ':', frame->size);
    if (!colon || colon == frame->text)
        return false;
    span digits = after(*frame, colon + 1 - frame->text);
    bool is_negative = take(&digits, '-');
    if (!take_place(&digits, place_out) || digits.size)
        return false;
    place_out->line = (is_negative ? -place_out->line : place_out->line) & JITSCOPE_SAMPLE_MAX_LINE;
    frame->size = colon - frame->text;
    return true;
}

/* Leaves the last frame's name. */
static int take_callers(struct text_reader *reader, span *context, uint32_t *callers_out) {
    static const char separator[] = " @ ";
    reader->callers.count = 0;
    struct jitscope_sample_place place;
    for (const char *end; (end = memmem(context->text, context->size, separator, strlen(separator)));) {
        span frame = {context->text, end - context->text};
        *context = after(*context, frame.size + strlen(separator));
        if (!take_call_place(&frame, &place))
            return fail(reader, "a context such as '[main:3 @ parse:1.2 @ next]'");
        if (reader->callers.count == JITSCOPE_SAMPLE_MAX_DEPTH)
            return fail(reader, "a context within the limit of 1000 callers");
        JITSCOPE_MUST_APPEND(&reader->callers,
                             (struct jitscope_sample_frame){number_of(reader, frame), place});
    }
    take_call_place(context, &place);
    *callers_out = jitscope_sample_callers_add(
        reader->input->profile->names,
        (struct jitscope_sample_callers){reader->callers.items, reader->callers.count});
    return context->size ? 0 : fail(reader, "a function's name at the end of the context");
}

static int read_head(struct text_reader *reader, span line) {
    struct jitscope_sample_function function = {0};
    if (!take_last_count(&line, &function.head) || !take_last_count(&line, &function.total))
        return fail(reader, "'mangled_name:NUM:NUM', or a line indented with spaces");
    bool has_context = line.size > 1 && line.text[0] == '[' && line.text[line.size - 1] == ']';
    struct jitscope_sample_traits *traits = &reader->input->profile->traits;
    if (reader->has_functions && has_context != traits->has_contexts)
        return fail(reader, has_context ? "a name with no [context], like those before"
                                        : "a [context], like those before");
    reader->has_functions = true;
    traits->has_contexts = has_context;
    if (has_context) {
        line = (span){line.text + 1, line.size - 2};
        int result = take_callers(reader, &line, &function.callers);
        if (result < 0)
            return result;
    }
    function.name = number_of(reader, line);
    jitscope_sample_builder_enter(&reader->input->builder, function);
    return 0;
}

static int read_metadata(struct text_reader *reader, span line) {
    struct jitscope_sample_function *function = jitscope_sample_builder_function(&reader->input->builder);
    struct jitscope_sample_traits *traits = &reader->input->profile->traits;
    uint64_t value;
    if (take_word(&line, "Flat") && !line.size)
        return 0;
    bool is_checksum = take_word(&line, "CFGChecksum:");
    bool is_known = is_checksum || take_word(&line, "Attributes:");
    take_spaces(&line);
    if (!is_known || !take_number(&line, is_checksum ? UINT64_MAX : UINT16_MAX, &value) || line.size)
        return fail(reader, "'!CFGChecksum: NUM', '!Attributes: NUM' or '!Flat'");
    if (is_checksum) {
        function->checksum = value;
        traits->has_probes |= value != 0;
    } else {
        function->attributes = value;
        traits->preinlined |= (value & JITSCOPE_SAMPLE_SHOULD_INLINE) != 0;
    }
    return 0;
}

static int read_pairs(struct text_reader *reader, span line, struct jitscope_sample_count count) {
    if (count.place.line > JITSCOPE_SAMPLE_MAX_LINE)
        return fail_as(reader, JITSCOPE_SAMPLE_BAD_LINE, "an offset of at most 65535");
    for (span name; line.size;) {
        if (!take_pair(&line, &name, &count.samples))
            return fail(reader, "'mangled_name:NUM' for each target or vtable");
        count.name = number_of(reader, name);
        jitscope_sample_builder_count(&reader->input->builder, count);
    }
    return 0;
}

static int read_row(struct text_reader *reader, span line) {
    static const char expected[] = "'NUM[.NUM]: NUM[ mangled_name:NUM]*' or 'NUM[.NUM]: mangled_name:NUM'";
    struct jitscope_sample_builder *builder = &reader->input->builder;
    struct jitscope_sample_place place;
    uint64_t samples;
    if (!take_place(&line, &place) || !take(&line, ':') || !take_spaces(&line))
        return fail(reader, expected);
    place = jitscope_sample_input_place(reader->input, place.line, place.discriminator);
    if (take_count(&line, &samples)) {
        jitscope_sample_builder_count(builder, (struct jitscope_sample_count){place, .samples = samples});
        return read_pairs(reader, line,
                          (struct jitscope_sample_count){place, .kind = JITSCOPE_SAMPLE_TARGET});
    }
    if (take_word(&line, "vtables ")) {
        take_spaces(&line);
        return read_pairs(reader, line,
                          (struct jitscope_sample_count){place, .kind = JITSCOPE_SAMPLE_VTABLE});
    }
    /* A name starts with a digit only if it is a hash. Anything else is a damaged count. */
    span digits = line;
    uint64_t hash;
    bool is_name = line.text[0] != '-' && (line.text[0] < '0' || line.text[0] > '9' ||
                                           (take_number(&digits, UINT64_MAX, &hash) && take(&digits, ':')));
    if (!is_name || !take_last_count(&line, &samples))
        return fail(reader, expected);
    if (builder->open.count > JITSCOPE_SAMPLE_MAX_DEPTH)
        return fail(reader, "inlining within the limit of 1000 levels");
    jitscope_sample_builder_enter(
        builder,
        (struct jitscope_sample_function){.place = place, .name = number_of(reader, line), .total = samples});
    return 0;
}

/* Each space is a level of inlining. A line with more than there are levels belongs to the innermost. */
static int read_line(struct text_reader *reader) {
    struct jitscope_sample_builder *builder = &reader->input->builder;
    span line = reader->lines.line;
    const char *start = (const char *)reader->lines.reader.data + reader->lines.offset;
    size_t depth = 0;
    for (const char *at = line.text; at > start && (at[-1] == ' ' || at[-1] == '\t'); at--, depth++)
        if (at[-1] == '\t')
            return fail(reader, "spaces, not tabs, since their number says which function the line is in");
    if (depth && !reader->has_functions)
        return fail(reader, "'mangled_name:NUM:NUM', with no spaces before it");
    while (builder->open.count > depth)
        jitscope_sample_builder_leave(builder);
    if (!depth)
        return read_head(reader, line);
    return take(&line, '!') ? read_metadata(reader, line) : read_row(reader, line);
}

int jitscope_sample_read_text(struct jitscope_sample_input *input, struct jitscope_reader file) {
    struct text_reader reader = {.input = input};
    if (jitscope_proflines_open(file.data, file.size, input->error, &reader.lines) < 0)
        return jitscope_error_prefix(input->error, -ENOTSUP, JITSCOPE_SAMPLE_UNRECOGNIZED);
    int result = 0;
    for (; result == 0 && reader.lines.line.size; jitscope_proflines_advance(&reader.lines))
        result = read_line(&reader);
    free(reader.callers.items);
    return result;
}
