#include "profiler/store/source_outline.h"

#include <ctype.h>

#include "base/must.h"
#include "base/reader.h"

enum {
    HASH_SIZE = 3,
    LONGEST_SNIPPET = 512,
    SETTING_SIZE = 48,    /* on each side */
    LABEL_SIZE = 12,      /* before a copy */
    COPIES_WITHIN = 1024, /* on each side, which keeps a minified file's one line from costing its square */
};

static const uint32_t fnv_basis = 2166136261U, fnv_prime = 16777619U;

void jitscope_source_outline_free(struct jitscope_source_outline *outline) {
    free(outline->lines.items);
    free(outline->snippets.items);
    *outline = (struct jitscope_source_outline){0};
}

static int compare_snippets(const void *left, const void *right) {
    const struct jitscope_snippet *a = left, *b = right;
    return a->line != b->line ? JITSCOPE_COMPARE(a->line, b->line) : JITSCOPE_COMPARE(a->column, b->column);
}

const struct jitscope_snippet *jitscope_source_outline_snippet(const struct jitscope_source_outline *outline,
                                                               uint32_t line, uint32_t column) {
    if (!outline->snippets.count)
        return NULL;
    return bsearch(&(struct jitscope_snippet){.line = line, .column = column}, outline->snippets.items,
                   outline->snippets.count, sizeof(struct jitscope_snippet), compare_snippets);
}

/* ---- Drawing ---- */

static uint32_t add_bytes(uint32_t hash, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * fnv_prime;
    return hash;
}

static uint32_t shorten(uint32_t hash) {
    return JITSCOPE_MAX((hash >> 24 ^ hash) & 0xffffff, 1);
}

static bool is_closer(uint8_t byte) {
    return byte == ')' || byte == ']' || byte == '}';
}

static bool is_separator(uint8_t byte) {
    return byte == ',' || byte == ';';
}

/* The last item of a list is the same line when another is put after it. */
static uint32_t hash_line(const uint8_t *line, size_t size) {
    while (size && (is_closer(line[size - 1]) || is_separator(line[size - 1])))
        size--;
    return size ? shorten(add_bytes(fnv_basis, line, size)) : 0;
}

static size_t find_end(const uint8_t *line, size_t size, size_t start, bool *is_whole_out) {
    size_t depth = 0, at = start;
    *is_whole_out = true;
    for (; at < size && at - start < LONGEST_SNIPPET; at++) {
        if (depth == 0 && (is_closer(line[at]) || is_separator(line[at])))
            return at;
        depth += line[at] == '(' || line[at] == '[' || line[at] == '{';
        depth -= is_closer(line[at]);
        if (depth == 0 && line[at] == '}')
            return at + 1;
    }
    *is_whole_out = at < size || (depth == 0 && at > start && line[at - 1] != '>' && line[at - 1] != ')');
    return at;
}

/* "n=>n+1" is not copied in "n=>n+12". */
static uint32_t count_copies(const uint8_t *from, const uint8_t *to, const uint8_t *text, size_t size) {
    uint32_t count = 0;
    for (; (from = memmem(from, (size_t)(to - from), text, size)); from += size)
        count +=
            from + size == to || text[size - 1] == '}' || is_closer(from[size]) || is_separator(from[size]);
    return count;
}

static bool drop_ending(const uint8_t *line, size_t *size, const char *ending) {
    size_t length = strlen(ending);
    bool has_it = length && *size >= length && memcmp(line + *size - length, ending, length) == 0;
    *size -= has_it ? length : 0;
    return has_it;
}

/* A function's place may be before its name or after it. */
static bool is_named_at(const char *name, const uint8_t *line, size_t size, size_t start) {
    static const char *const between[] = {"*", "function", "async", "=", ":", "]", "\"", "'"};
    const char *word = name + strlen(name);
    while (word > name && (isalnum((unsigned char)word[-1]) || strchr("_$", word[-1]) || word[-1] & 0x80))
        word--;
    size_t end = start;
    while (end < size && end - start < LONGEST_SNIPPET && !strchr("(={", line[end]))
        end++;
    if (drop_ending(line, &end, word) || drop_ending(line, &end, "constructor"))
        return true;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(between); i++)
        drop_ending(line, &start, between[i]);
    return drop_ending(line, &start, word);
}

static void draw_snippet(struct jitscope_snippet *snippet, const uint8_t *line, size_t size) {
    size_t start = snippet->offset, end = find_end(line, size, start, &snippet->is_whole);
    snippet->lacks_name = snippet->name && !is_named_at(snippet->name, line, size, start);
    if (end == start)
        return;
    size_t first = start - JITSCOPE_MIN(start, COPIES_WITHIN), last = JITSCOPE_MIN(size, end + COPIES_WITHIN);
    uint32_t earlier = count_copies(line + first, line + start, line + start, end - start),
             later = count_copies(line + end, line + last, line + start, end - start);
    uint32_t hash = add_bytes(fnv_basis, line + start, end - start);
    if (earlier || later) {
        size_t label = JITSCOPE_MIN(start, LABEL_SIZE);
        hash = ((add_bytes(hash, line + start - label, label) ^ earlier) * fnv_prime ^ later) * fnv_prime;
        snippet->text = first == 0 && last == size ? shorten(hash) : 0;
        return;
    }
    snippet->text = shorten(hash);
    size_t before = JITSCOPE_MIN(start, SETTING_SIZE), after = JITSCOPE_MIN(size - end, SETTING_SIZE);
    if (before && snippet->is_whole)
        snippet->setting =
            shorten(add_bytes(add_bytes(fnv_basis, line + start - before, before), line + end, after));
}

/* Columns count units of UTF-16. */
static uint32_t width_of(uint8_t byte) {
    return (byte & 0xc0) == 0x80 ? 0 : 1 + (byte >= 0xf0);
}

void jitscope_source_outline_draw(struct jitscope_source_outline *outline, const char *text, size_t size) {
    JITSCOPE_ARRAY_SORT(&outline->snippets, compare_snippets);
    struct jitscope_snippet *snippets = outline->snippets.items;
    uint8_t *line = jitscope_must_allocate(size + 1, 1);
    size_t next = 0;
    for (size_t at = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; at < size;) {
        size_t length = 0, first = next, number = outline->lines.count + 1;
        while (next < outline->snippets.count && snippets[next].line <= number)
            next++;
        size_t waiting = first;
        for (uint32_t column = 1; at < size && text[at] != '\n' && text[at] != '\r'; at++) {
            uint8_t byte = (uint8_t)text[at];
            while (waiting < next && snippets[waiting].column <= column && width_of(byte))
                snippets[waiting++].offset = (uint32_t)length;
            column += width_of(byte);
            if (byte > ' ')
                line[length++] = byte;
        }
        at += at + 1 < size && text[at] == '\r' && text[at + 1] == '\n' ? 2 : 1;
        for (size_t i = first; i < waiting; i++)
            draw_snippet(&snippets[i], line, length);
        for (size_t i = waiting; i < next; i++)
            snippets[i].offset = snippets[i].column;
        JITSCOPE_MUST_APPEND(&outline->lines, hash_line(line, length));
    }
    outline->snippets.count = next;
    free(line);
}

/* ---- Bytes ---- */

static void write_hash(struct jitscope_buffer *bytes, uint32_t hash) {
    jitscope_buffer_bytes(
        bytes, (const uint8_t[]){(uint8_t)hash, (uint8_t)(hash >> 8), (uint8_t)(hash >> 16)}, HASH_SIZE);
}

static uint32_t read_hash(struct jitscope_reader *reader) {
    const uint8_t *bytes = jitscope_reader_bytes(reader, HASH_SIZE);
    return bytes ? bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 : 0;
}

void jitscope_source_outline_write(const struct jitscope_source_outline *outline,
                                   struct jitscope_buffer *bytes) {
    jitscope_buffer_uleb(bytes, outline->lines.count);
    for (size_t i = 0; i < outline->lines.count; i++)
        write_hash(bytes, outline->lines.items[i]);
    jitscope_buffer_uleb(bytes, outline->snippets.count);
    for (size_t i = 0; i < outline->snippets.count; i++) {
        const struct jitscope_snippet *snippet = &outline->snippets.items[i];
        jitscope_buffer_uleb(bytes, snippet->line);
        jitscope_buffer_uleb(bytes, snippet->column);
        jitscope_buffer_uleb(bytes, (uint64_t)snippet->offset << 2 | (uint64_t)snippet->lacks_name << 1 |
                                        snippet->is_whole);
        write_hash(bytes, snippet->text);
        write_hash(bytes, snippet->setting);
    }
}

struct jitscope_source_outline jitscope_source_outline_read(const void *bytes, size_t size) {
    struct jitscope_source_outline outline = {0};
    if (!size)
        return outline;
    struct jitscope_reader reader = jitscope_reader_over(bytes, size);
    for (uint64_t left = jitscope_reader_uleb(&reader); left && !reader.failed; left--)
        JITSCOPE_MUST_APPEND(&outline.lines, read_hash(&reader));
    for (uint64_t left = jitscope_reader_uleb(&reader); left && !reader.failed; left--) {
        struct jitscope_snippet snippet = {.line = (uint32_t)jitscope_reader_uleb(&reader)};
        snippet.column = (uint32_t)jitscope_reader_uleb(&reader);
        uint64_t packed = jitscope_reader_uleb(&reader);
        snippet.offset = (uint32_t)(packed >> 2);
        snippet.lacks_name = packed & 2;
        snippet.is_whole = packed & 1;
        snippet.text = read_hash(&reader);
        snippet.setting = read_hash(&reader);
        JITSCOPE_MUST_APPEND(&outline.snippets, snippet);
    }
    if (reader.failed)
        jitscope_source_outline_free(&outline);
    return outline;
}
