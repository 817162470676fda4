#include "profiler/report/sources.h"

#include <libdeflate.h>
#include <limits.h>
#include <sys/stat.h>

#include "profiler/report/numbering.h"
#include "profiler/report/terminal.h"

enum { TAB_WIDTH = 4, LONGEST_LINE = 400 /* minified code has lines of megabytes */ };

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* In the order of how much they tell the user. */
enum finding { MISSING, UNREADABLE, CHANGED, SAME };

static enum finding try_path(const char *path, const struct jitscope_source_file *recorded,
                             struct jitscope_input *input) {
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return MISSING;
    if ((uint64_t)status.st_size != recorded->size)
        return CHANGED;
    if (jitscope_input_open(path, NULL, input) < 0)
        return UNREADABLE;
    if (libdeflate_crc32(0, input->data, input->size) == recorded->crc32)
        return SAME;
    jitscope_input_close(input);
    return CHANGED;
}

static const char *find_text(const struct jitscope_sources *sources,
                             const struct jitscope_source_file *recorded, struct jitscope_input *input) {
    static const char *const problems[] = {
        [MISSING] = "is missing",
        [UNREADABLE] = "cannot be read",
        [CHANGED] = "has changed since it was recorded",
        [SAME] = NULL,
    };
    enum finding best = try_path(recorded->path, recorded, input);
    for (const char *tail = recorded->path; sources->folder && tail && best != SAME;
         tail = strchr(tail + 1, '/')) {
        char *path = jitscope_must_format("%s/%s", sources->folder, tail);
        enum finding finding = try_path(path, recorded, input);
        best = JITSCOPE_MAX(best, finding);
        free(path);
        if (!*tail)
            break;
    }
    return problems[best];
}

static void find_lines(struct jitscope_source_text *text) {
    const uint8_t *data = text->input.data;
    size_t size = text->input.size, at = 0;
    if (size >= strlen(byte_order_mark) && memcmp(data, byte_order_mark, strlen(byte_order_mark)) == 0)
        at = strlen(byte_order_mark);
    while (at < size) {
        JITSCOPE_MUST_APPEND(&text->line_starts, at);
        while (at < size && data[at] != '\n' && data[at] != '\r')
            at++;
        at += at + 1 < size && data[at] == '\r' && data[at + 1] == '\n' ? 2 : 1;
    }
}

const struct jitscope_source_text *jitscope_sources_open(struct jitscope_sources *sources, const char *file) {
    uint32_t number = jitscope_number_of(&sources->numbers, (uintptr_t)file);
    if (number <= sources->texts.count)
        return sources->texts.items[number - 1];
    struct jitscope_source_text *text = jitscope_must_allocate(1, sizeof *text);
    *text =
        (struct jitscope_source_text){.file = file, .problem = "was missing, or not read, while recording"};
    for (size_t i = 0; text->problem && i < sources->recording->source_files.count; i++)
        if (sources->recording->source_files.items[i].file == file)
            text->problem = find_text(sources, &sources->recording->source_files.items[i], &text->input);
    find_lines(text);
    JITSCOPE_MUST_APPEND(&sources->texts, text);
    return text;
}

void jitscope_sources_free(struct jitscope_sources *sources) {
    for (size_t i = 0; i < sources->texts.count; i++) {
        jitscope_input_close(&sources->texts.items[i]->input);
        free(sources->texts.items[i]->line_starts.items);
        free(sources->texts.items[i]);
    }
    free(sources->texts.items);
    jitscope_table_free(&sources->numbers);
    jitscope_buffer_free(&sources->line);
}

static bool continues_character(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}

const char *jitscope_sources_line(struct jitscope_sources *sources, const char *file, uint32_t line) {
    if (!*file || !line)
        return NULL;
    const struct jitscope_source_text *text = jitscope_sources_open(sources, file);
    if (line > text->line_starts.count)
        return NULL;
    struct jitscope_buffer *out = &sources->line;
    jitscope_buffer_clear(out);
    const uint8_t *end = text->input.data + text->input.size;
    for (const uint8_t *at = text->input.data + text->line_starts.items[line - 1];
         at < end && *at != '\n' && *at != '\r'; at++) {
        if (out->size >= LONGEST_LINE + (continues_character(*at) ? MB_LEN_MAX : 0)) {
            jitscope_buffer_printf(out, JITSCOPE_ELLIPSIS);
            break;
        }
        if (*at == '\t')
            jitscope_buffer_printf(out, "%*s", (int)(TAB_WIDTH - out->size % TAB_WIDTH), "");
        else
            jitscope_buffer_u8(out, *at);
    }
    jitscope_buffer_u8(out, 0);
    return jitscope_must_have(out->failed ? NULL : out->data);
}
