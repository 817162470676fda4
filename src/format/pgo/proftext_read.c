#include <errno.h>
#include <strings.h>

#include "base/array.h"
#include "format/pgo/proflines.h"
#include "format/pgo/proftext.h"

enum { LONGEST_QUOTE = 80 };

/* After the first failure every read gives 0, so a declared count is never trusted beyond the lines there
 * are. */
struct parser {
    struct jitscope_proflines lines;
    const struct jitscope_proftext_visitor *visitor;
    struct jitscope_error *error;
    struct jitscope_profrecord draft;
    unsigned flags;
    int result;
};

static void expected(struct parser *parser, const char *what) {
    const struct jitscope_proflines *lines = &parser->lines;
    if (parser->result < 0)
        return;
    if (lines->line.size)
        parser->result = jitscope_profrecord_fail(
            parser->error, lines->offset, "line %zu: expected %s, but found `%.*s`", lines->number, what,
            (int)JITSCOPE_MIN(lines->line.size, LONGEST_QUOTE), lines->line.text);
    else
        parser->result = jitscope_profrecord_fail(parser->error, lines->reader.size,
                                                  "truncated: expected %s, but the file ends", what);
}

static uint64_t read_number_within(struct parser *parser, uint64_t least, uint64_t most, const char *what) {
    uint64_t number = 0;
    if (!jitscope_profspan_number(parser->lines.line, &number) || number < least || number > most)
        expected(parser, what);
    jitscope_proflines_advance(&parser->lines);
    return parser->result < 0 ? 0 : number;
}

static uint64_t read_number(struct parser *parser, const char *what) {
    return read_number_within(parser, 0, UINT64_MAX, what);
}

static bool is_word(struct jitscope_profspan span, const char *word) {
    return span.size == strlen(word) && strncasecmp(span.text, word, span.size) == 0;
}

static struct jitscope_profspan after(struct jitscope_profspan span, const char *separator) {
    return (struct jitscope_profspan){separator + 1, span.text + span.size - separator - 1};
}

static struct jitscope_profspan before(struct jitscope_profspan span, const char *separator) {
    return jitscope_profspan_trim((struct jitscope_profspan){span.text, separator - span.text});
}

/* Takes ":NUMBER" off the end of a span. */
static bool split_count(struct jitscope_profspan *span, uint64_t *count_out) {
    const char *colon = memrchr(span->text, ':', span->size);
    if (!colon || !jitscope_profspan_number(after(*span, colon), count_out))
        return false;
    *span = before(*span, colon);
    return span->size > 0;
}

static uint64_t hash_of(struct parser *parser, struct jitscope_profspan name, bool is_vtable) {
    uint64_t hash = 0;
    if (parser->result == 0 && !is_word(name, JITSCOPE_PROFTEXT_UNKNOWN_NAME))
        parser->result =
            parser->visitor->name(parser->visitor->context, name.text, name.size, is_vtable, &hash);
    return hash;
}

static void read_trace(struct parser *parser) {
    struct jitscope_buffer hashes = {0};
    uint64_t weight = read_number(parser, "the weight of a trace");
    struct jitscope_profspan rest = parser->lines.line;
    if (!rest.size)
        expected(parser, "the functions of a trace");
    while (rest.size) {
        const char *comma = memchr(rest.text, ',', rest.size);
        struct jitscope_profspan name = comma ? before(rest, comma) : jitscope_profspan_trim(rest);
        if (name.size)
            jitscope_buffer_u64(&hashes, hash_of(parser, name, false));
        rest = comma ? after(rest, comma) : (struct jitscope_profspan){0};
    }
    jitscope_proflines_advance(&parser->lines);
    struct jitscope_proftrace trace = {weight, hashes.size / sizeof(uint64_t), hashes.data};
    if (parser->result == 0)
        parser->result = hashes.failed ? -ENOMEM : parser->visitor->trace(parser->visitor->context, &trace);
    jitscope_buffer_free(&hashes);
}

static void read_traces(struct parser *parser) {
    uint64_t count = read_number(parser, "the number of traces");
    uint64_t seen = read_number(parser, "the number of traces seen");
    if (parser->result == 0)
        parser->result = parser->visitor->traces_seen(parser->visitor->context, seen);
    for (uint64_t i = 0; i < count && parser->result == 0; i++)
        read_trace(parser);
}

static void read_flag(struct parser *parser) {
    struct jitscope_profspan word =
        jitscope_profspan_trim(after(parser->lines.line, parser->lines.line.text));
    unsigned flags = 0;
    for (size_t i = 0; i < JITSCOPE_PROFTEXT_FLAGS; i++)
        if (is_word(word, jitscope_proftext_flags[i].word))
            flags = jitscope_proftext_flags[i].flags;
    if (is_word(word, "not_entry_first"))
        parser->flags &= ~JITSCOPE_PROFILE_ENTRY_FIRST;
    else if (!flags && !is_word(word, "fe"))
        expected(parser, "a flag such as :ir, :csir or :fe");
    parser->flags |= flags;
    jitscope_proflines_advance(&parser->lines);
    if (flags == JITSCOPE_PROFILE_TEMPORAL)
        read_traces(parser);
}

static void read_value(struct parser *parser, unsigned kind) {
    struct jitscope_profspan line = parser->lines.line;
    struct jitscope_profile_value value = {0};
    bool is_size = kind == JITSCOPE_PROFILE_MEMOP_SIZES;
    if (!split_count(&line, &value.count) || (is_size && !jitscope_profspan_number(line, &value.value)))
        expected(parser, is_size ? "SIZE:COUNT" : "NAME:COUNT");
    if (!is_size)
        value.value = hash_of(parser, line, kind == JITSCOPE_PROFILE_VTABLES);
    jitscope_buffer_bytes(&parser->draft.values[kind], &value, sizeof value);
    jitscope_proflines_advance(&parser->lines);
}

static void read_value_kind(struct parser *parser, unsigned *kinds_seen) {
    uint64_t kind;
    if (jitscope_profspan_number(parser->lines.line, &kind) && kind < JITSCOPE_PROFILE_VALUE_KINDS &&
        (*kinds_seen >> kind & 1))
        expected(parser, "a value kind that this function has not had yet");
    kind = read_number_within(parser, 0, JITSCOPE_PROFILE_VALUE_KINDS - 1, "a value kind: 0, 1 or 2");
    *kinds_seen |= 1U << kind;
    uint64_t site_count = read_number(parser, "the number of value sites");
    for (uint64_t site = 0; site < site_count && parser->result == 0; site++) {
        uint64_t value_count = read_number(parser, "the number of values at a site");
        jitscope_profrecord_add_site(&parser->draft, kind, value_count);
        for (uint64_t i = 0; i < value_count && parser->result == 0; i++)
            read_value(parser, kind);
    }
}

static void read_bitmap(struct parser *parser) {
    struct jitscope_profspan line = parser->lines.line;
    uint64_t size = 0;
    if (!jitscope_proftext_opens_bitmap(line))
        return;
    if (!jitscope_profspan_number(after(line, line.text), &size))
        expected(parser, "the number of bitmap bytes");
    jitscope_proflines_advance(&parser->lines);
    for (uint64_t i = 0; i < size && parser->result == 0; i++)
        jitscope_buffer_u8(&parser->draft.bitmap, read_number_within(parser, 0, UINT8_MAX, "a bitmap byte"));
}

static void read_record(struct parser *parser) {
    struct jitscope_profrecord *draft = &parser->draft;
    uint64_t number;
    jitscope_profrecord_clear(draft);
    if (jitscope_profspan_number(parser->lines.line, &number))
        expected(parser, "a function's name");
    else if (parser->lines.line.text[0] == ':')
        expected(parser, "a function's name, since flags come only at the top");
    draft->record.name = parser->lines.line.text;
    draft->name_size = parser->lines.line.size;
    jitscope_proflines_advance(&parser->lines);
    draft->record.hash = read_number(parser, "a function's hash");
    uint64_t count = read_number_within(parser, 1, UINT32_MAX, "the number of counters, at least 1");
    for (uint64_t i = 0; i < count && parser->result == 0; i++)
        jitscope_buffer_u64(&draft->counters, read_number(parser, "a counter as a whole number"));
    read_bitmap(parser);
    if (jitscope_profspan_number(parser->lines.line, &number)) {
        count = read_number_within(parser, 1, JITSCOPE_PROFILE_VALUE_KINDS,
                                   "the next function, or a number of value kinds from 1 to 3");
        for (unsigned i = 0, kinds_seen = 0; i < count && parser->result == 0; i++)
            read_value_kind(parser, &kinds_seen);
    }
    if (parser->result == 0)
        parser->result = jitscope_profrecord_finish(draft);
    if (parser->result == 0)
        parser->result = parser->visitor->record(parser->visitor->context, draft);
}

bool jitscope_proftext_is_of_samples(struct jitscope_proflines lines) {
    uint64_t head, total, hash;
    struct jitscope_profspan first = lines.line;
    jitscope_proflines_advance(&lines);
    return split_count(&first, &head) && split_count(&first, &total) &&
           !jitscope_profspan_number(lines.line, &hash);
}

int jitscope_proftext_read(const void *bytes, size_t size, const struct jitscope_proftext_visitor *visitor,
                           struct jitscope_error *error, unsigned *flags_out) {
    struct parser parser = {.visitor = visitor, .error = error};
    parser.result = jitscope_proflines_open(bytes, size, error, &parser.lines);
    if (parser.result == 0 && jitscope_proftext_is_of_samples(parser.lines))
        return jitscope_error_set(error, -ENOTSUP, "this is a sample profile; give --sample");
    while (parser.result == 0 && parser.lines.line.size && parser.lines.line.text[0] == ':')
        read_flag(&parser);
    while (parser.result == 0 && parser.lines.line.size)
        read_record(&parser);
    jitscope_profrecord_free(&parser.draft);
    if (parser.result == 0)
        *flags_out = parser.flags;
    return parser.result;
}
