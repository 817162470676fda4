#include "profiler/vm/v8/map_comment.h"

#include <errno.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/vm/v8/text.h"

#define SPACES " \t\r\n"

/* Other comments may follow it, and the end of a function that a loader has wrapped the script in. */
enum { LAST_LINES = 8, PROBE_UNITS = 1024, CHUNK_UNITS = 32 * 1024 };

enum { OPENING_LENGTH = sizeof "//# " - 1, MARKER_LENGTH = sizeof JITSCOPE_MAP_MARKER - 1 };

/* Base64 takes four characters for three bytes. */
enum { MAX_URL_UNITS = JITSCOPE_MAX_MAP_SIZE / 3 * 4 + PROBE_UNITS };

/* Gives one character for each unit, with a letter in the place of any that is not ASCII. */
static bool probe(const struct jitscope_v8_source *source, uint32_t start, uint32_t count,
                  char text[PROBE_UNITS + 1]) {
    uint16_t units[PROBE_UNITS];
    if (!jitscope_v8_text_read(source->heap, source->string, start, count, units))
        return false;
    for (uint32_t i = 0; i < count; i++)
        text[i] = (char)(units[i] && units[i] < 0x80 ? units[i] : 'x');
    text[count] = '\0';
    return true;
}

static bool opens_comment(const char *text) {
    return text[0] == '/' && (text[1] == '/' || text[1] == '*');
}

static bool opens_map_comment(const char *text) {
    return opens_comment(text) && (text[2] == '#' || text[2] == '@') && text[3] == ' ' &&
           jitscope_text_starts_with(text + OPENING_LENGTH, JITSCOPE_MAP_MARKER);
}

/* After code on the same line, the marker is more often in a string of a program that writes maps. */
static const char *find_after_code(const char *text) {
    for (const char *at = text; (at = strchr(at, '/')); at++)
        if (opens_map_comment(at) && !strpbrk(at, "\"'`\\"))
            return at;
    return NULL;
}

int jitscope_v8_map_comment_find(const struct jitscope_v8_source *source,
                                 struct jitscope_v8_map_comment *comment_out) {
    char text[PROBE_UNITS + 1];
    uint32_t end = source->length;
    for (size_t line = source->line_count; line-- > 0 && source->line_count - line <= LAST_LINES;) {
        uint32_t start = source->line_starts[line], count = JITSCOPE_MIN(end - start, PROBE_UNITS);
        if (!probe(source, start, count, text))
            return -EAGAIN;
        const char *found = text + strspn(text, SPACES "})];,");
        if (*found && !opens_comment(found)) {
            start = end - count;
            if (!probe(source, start, count, text))
                return -EAGAIN;
            found = find_after_code(text);
        }
        if (!found)
            return -ENOENT;
        if (opens_map_comment(found)) {
            *comment_out =
                (struct jitscope_v8_map_comment){start + (uint32_t)(found - text) + OPENING_LENGTH, end};
            return 0;
        }
        end = start;
    }
    return -ENOENT;
}

static void append_units(struct jitscope_buffer *text, const uint16_t *units, size_t count) {
    enum { MOST_BYTES = 3 };
    char *start = jitscope_must_have(jitscope_buffer_extend(text, count * MOST_BYTES + 1)), *end = start;
    for (size_t i = 0; i < count; i++) {
        if (units[i] < 0x80) {
            *end++ = (char)units[i];
        } else {
            jitscope_text_encode(units[i], end);
            end += strlen(end);
        }
    }
    *end = '\0';
    text->size = (size_t)(end - (char *)text->data);
}

static char *copy_as_utf8(const struct jitscope_v8_source *source, uint32_t start, uint32_t count) {
    struct jitscope_buffer text = {0};
    uint16_t *units = jitscope_must_allocate(CHUNK_UNITS, sizeof *units);
    bool is_whole = true;
    for (uint32_t done = 0; done < count && is_whole; done += CHUNK_UNITS) {
        uint32_t part = JITSCOPE_MIN(count - done, CHUNK_UNITS);
        is_whole = jitscope_v8_text_read(source->heap, source->string, start + done, part, units);
        append_units(&text, units, is_whole ? part : 0);
    }
    free(units);
    append_units(&text, NULL, 0);
    if (!is_whole)
        jitscope_buffer_free(&text);
    else if (text.size > count)
        jitscope_text_join_surrogates((char *)text.data);
    return (char *)text.data;
}

/* A long one is a whole map, in ASCII. Samples wait meanwhile, so it is copied in one go where V8 allows. */
static char *copy_url(const struct jitscope_v8_source *source, uint32_t start, uint32_t count) {
    if (count > CHUNK_UNITS) {
        char *url = jitscope_must_allocate(count + 1, 1);
        if (jitscope_v8_text_read_narrow(source->heap, source->string, start, count, url))
            return url;
        free(url);
    }
    return copy_as_utf8(source, start, count);
}

static void trim_url(char *url) {
    size_t length = strlen(url);
    while (length > 0 && strchr(SPACES, url[length - 1]))
        length--;
    if (length >= 2 && memcmp(url + length - 2, "*/", 2) == 0)
        length -= 2;
    while (length > 0 && strchr(SPACES, url[length - 1]))
        length--;
    url[length] = '\0';
}

bool jitscope_v8_map_comment_copy(const struct jitscope_v8_source *source,
                                  struct jitscope_v8_map_comment comment,
                                  const struct jitscope_vm_subject *subject,
                                  struct jitscope_vm_script *script) {
    uint32_t url_start = comment.marker + MARKER_LENGTH, url_length = comment.line_end - url_start;
    if (comment.marker > JITSCOPE_MAX_MAPPED_UNITS || url_length > MAX_URL_UNITS)
        return true;
    script->map_url = copy_url(source, url_start, url_length);
    if (!script->map_url)
        return false;
    trim_url(script->map_url);
    if (subject->secure_map)
        subject->secure_map(subject->context, script);
    if (script->map_error)
        return true;
    script->length = comment.marker;
    script->units = jitscope_must_allocate(script->length, sizeof *script->units);
    return jitscope_v8_text_read(source->heap, source->string, 0, script->length, script->units);
}
