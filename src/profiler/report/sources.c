#include "profiler/report/sources.h"

#include <libdeflate.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/must.h"
#include "base/text.h"
#include "format/file_guard.h"
#include "profiler/report/definition.h"
#include "profiler/report/terminal.h"
#include "profiler/vm/class_source.h"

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

static void find_checked(struct jitscope_sources *sources, const struct jitscope_source_file *recorded,
                         struct jitscope_source_text *text) {
    static const char *const problems[] = {
        [MISSING] = "is missing",
        [UNREADABLE] = "cannot be read",
        [CHANGED] = "has changed since it was recorded",
        [SAME] = NULL,
    };
    const char *path = recorded->path;
    enum finding best = try_path(path, recorded, &text->input);
    jitscope_paths others = {0};
    if (best != SAME)
        others = jitscope_source_search_all(&sources->search, recorded->file, recorded->path);
    for (size_t i = 0; i < others.count && best != SAME; i++) {
        enum finding finding = try_path(path = others.items[i], recorded, &text->input);
        best = JITSCOPE_MAX(best, finding);
    }
    text->problem = problems[best];
    text->path = best == SAME ? jitscope_must_format("%s", path) : NULL;
    jitscope_paths_free(&others);
}

static void find_unchecked(struct jitscope_sources *sources, struct jitscope_source_text *text) {
    jitscope_paths paths = jitscope_source_search_likely(&sources->search, text->file);
    if (!paths.count) {
        text->problem = sources->folder ? "was not found while recording, nor under --source-dir"
                                        : "was missing, or not read, while recording";
    } else if (paths.count > 1) {
        text->problem = "is in several modules under --source-dir";
    } else if (jitscope_input_open(paths.items[0], NULL, &text->input) < 0) {
        text->problem = "cannot be read";
    } else {
        text->caveat = "was not read while recording, so its text could not be checked against the run";
        text->path = jitscope_must_format("%s", paths.items[0]);
    }
    jitscope_paths_free(&paths);
}

static const struct jitscope_source_file *stamp_of(const struct jitscope_recording *recording,
                                                   const char *file) {
    for (size_t i = 0; i < recording->source_files.count; i++)
        if (strcmp(recording->source_files.items[i].file, file) == 0)
            return &recording->source_files.items[i];
    /* A page names a module without the query that it was imported with. */
    for (size_t i = 0; i < recording->source_files.count; i++)
        if (strcmp(recording->source_files.items[i].path, file) == 0)
            return &recording->source_files.items[i];
    return NULL;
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

static uint32_t number_of(struct jitscope_strings *files, const char *file) {
    return jitscope_must_have_number(jitscope_strings_add(files, file, strlen(file)));
}

const struct jitscope_source_text *jitscope_sources_open(struct jitscope_sources *sources, const char *file) {
    uint32_t number = number_of(&sources->files, file);
    if (number <= sources->texts.count)
        return sources->texts.items[number - 1];
    sources->search.recording = sources->recording;
    sources->search.folder = sources->folder;
    struct jitscope_source_text *text = jitscope_must_allocate(1, sizeof *text);
    text->file = file;
    const struct jitscope_source_file *recorded = stamp_of(sources->recording, file);
    if (recorded)
        find_checked(sources, recorded, text);
    else
        find_unchecked(sources, text);
    find_lines(text);
    JITSCOPE_MUST_APPEND(&sources->texts, text);
    return text;
}

void jitscope_sources_free(struct jitscope_sources *sources) {
    for (size_t i = 0; i < sources->texts.count; i++) {
        jitscope_input_close(&sources->texts.items[i]->input);
        free(sources->texts.items[i]->line_starts.items);
        free(sources->texts.items[i]->path);
        free(sources->texts.items[i]);
    }
    free(sources->texts.items);
    jitscope_strings_free(&sources->files);
    jitscope_source_search_free(&sources->search);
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

/* ---- Functions without lines ---- */

static uint32_t line_at(const struct jitscope_source_text *text, size_t offset) {
    uint32_t line = 1;
    while (line < text->line_starts.count && text->line_starts.items[line] <= offset)
        line++;
    return line;
}

static void add_span(jitscope_source_spans *spans, const struct jitscope_source_text *text, uint32_t line,
                     bool takes_rest) {
    if (line > text->line_starts.count || (spans->count && line <= spans->items[spans->count - 1].last_line))
        return;
    size_t length = jitscope_definition_length(&text->input, text->line_starts.items[line - 1], takes_rest);
    JITSCOPE_MUST_APPEND(spans, (struct jitscope_source_span){text->file, line, line + (uint32_t)length - 1});
}

jitscope_source_spans jitscope_sources_locate(struct jitscope_sources *sources,
                                              const struct jitscope_function *function) {
    jitscope_source_spans spans = {0};
    const char *file = function->file;
    char *implied = *file ? NULL : jitscope_class_source_of_function(function->name);
    if (implied)
        file = jitscope_must_have(jitscope_arena_copy(&sources->files.arena, implied, strlen(implied)));
    free(implied);
    if (!*file)
        return spans;
    const struct jitscope_source_text *text = jitscope_sources_open(sources, file);
    if (function->line) {
        /* A class gives the line of a method's first statement. */
        add_span(&spans, text, function->line, jitscope_class_source_is_one(file));
        return spans;
    }
    jitscope_offsets offsets = jitscope_definition_find(&text->input, function->name);
    for (size_t i = 0; i < offsets.count; i++)
        add_span(&spans, text, line_at(text, offsets.items[i]), false);
    free(offsets.items);
    return spans;
}

/* ---- Outputs ---- */

int jitscope_sources_check_output(const struct jitscope_recording *recording, const char *folder,
                                  const char *output, struct jitscope_error *error) {
    struct stat status;
    if (!folder || (strcmp(output, "-") != 0 && stat(output, &status) < 0))
        return 0;
    struct jitscope_strings files = {0};
    for (size_t i = 0; i < recording->frames.count; i++)
        number_of(&files, recording->frames.items[i].file);
    for (size_t i = 0; i < recording->functions.count; i++) {
        const struct jitscope_function *function = &recording->functions.items[i];
        char *implied = *function->file ? NULL : jitscope_class_source_of_function(function->name);
        number_of(&files, implied ? implied : function->file);
        free(implied);
    }
    for (size_t i = 0; i < recording->source_files.count; i++)
        number_of(&files, recording->source_files.items[i].file);
    struct jitscope_source_search search = {.recording = recording, .folder = folder};
    int result = 0;
    for (size_t i = 0; i < files.list.count && result == 0; i++) {
        const char *file = files.list.items[i].text;
        const struct jitscope_source_file *recorded = stamp_of(recording, file);
        jitscope_paths paths = jitscope_source_search_all(&search, file, recorded ? recorded->path : NULL);
        for (size_t k = 0; k < paths.count && result == 0; k++)
            result = jitscope_output_check_input(output, paths.items[k], error);
        jitscope_paths_free(&paths);
    }
    jitscope_source_search_free(&search);
    jitscope_strings_free(&files);
    return result;
}
