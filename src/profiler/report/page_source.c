#include "profiler/report/page_source.h"

#include <inttypes.h>

enum { LINE_BUDGET = 60000, LINES_AROUND = 4, WHOLE_FUNCTION_LINES = 80 };

static bool has_room(const struct jitscope_page_source *source) {
    return !source->view->no_source && source->line_count < LINE_BUDGET;
}

static uint32_t index_of(struct jitscope_page_source *source, const char *file) {
    return jitscope_text_table_index(&source->data->texts, file);
}

void jitscope_page_source_add(struct jitscope_page_source *source, const char *file, uint64_t first,
                              uint64_t last) {
    if (!has_room(source) || !*file)
        return;
    const struct jitscope_source_text *text = jitscope_sources_open(&source->sources, file);
    if (text->problem)
        return;
    char *key = jitscope_must_format("%" PRIu32, index_of(source, file));
    json_t *lines = json_object_get(source->lines, key);
    if (!lines)
        jitscope_json_set(source->lines, key, lines = json_object());
    free(key);
    size_t known = json_object_size(lines);
    for (uint64_t line = JITSCOPE_MAX(first, 1); line <= JITSCOPE_MIN(last, text->line_starts.count); line++)
        jitscope_page_set_numbered(
            lines, line, jitscope_json_text(jitscope_sources_line(&source->sources, file, (uint32_t)line)));
    source->line_count += json_object_size(lines) - known;
}

static void add_sampled_line(struct jitscope_page_source *source, const struct jitscope_function *function,
                             const struct jitscope_row *row) {
    uint64_t first = row->line - JITSCOPE_MIN(row->line, LINES_AROUND);
    if (function->file == row->file && function->line && row->line - function->line <= WHOLE_FUNCTION_LINES)
        first = function->line;
    jitscope_page_source_add(source, row->file, first, (uint64_t)row->line + LINES_AROUND);
}

static void add_definition(struct jitscope_page_source *source, const struct jitscope_function *function,
                           uint32_t number) {
    jitscope_source_spans spans = jitscope_sources_locate(&source->sources, function);
    json_t *list = spans.count ? json_array() : NULL;
    for (size_t i = 0; i < spans.count; i++) {
        const struct jitscope_source_span *span = &spans.items[i];
        uint64_t last = JITSCOPE_MIN(span->last_line, (uint64_t)span->first_line + WHOLE_FUNCTION_LINES);
        jitscope_page_source_add(source, span->file, span->first_line, last);
        jitscope_json_append(list, json_pack("[I,I,I]", (json_int_t)index_of(source, span->file),
                                             (json_int_t)span->first_line, (json_int_t)last));
    }
    if (list)
        jitscope_page_set_numbered(source->definitions, number, list);
    free(spans.items);
}

struct jitscope_page_source jitscope_page_source_make(const struct jitscope_view *view,
                                                      struct jitscope_page_data *data) {
    const struct jitscope_recording *recording = view->selection->recording;
    struct jitscope_page_source source = {
        .view = view,
        .data = data,
        .sources = {.recording = recording, .folder = view->source_folder},
        .lines = json_object(),
        .definitions = json_object(),
    };
    jitscope_rows rows = jitscope_tally(view->selection, JITSCOPE_BY_LINE);
    jitscope_rows_sort(&rows, true);
    bool *has_lines = jitscope_must_allocate(recording->functions.count, sizeof *has_lines);
    for (size_t i = 0; i < rows.count; i++)
        has_lines[rows.items[i].subject] |= rows.items[i].line != 0;
    for (size_t i = 0; i < rows.count && has_room(&source); i++) {
        const struct jitscope_row *row = &rows.items[i];
        const struct jitscope_function *function = jitscope_function_at(recording, row->subject);
        if (row->line)
            add_sampled_line(&source, function, row);
        else if (!has_lines[row->subject])
            add_definition(&source, function, row->subject);
    }
    free(has_lines);
    free(rows.items);
    return source;
}

void jitscope_page_source_finish(struct jitscope_page_source *source) {
    json_t *problems = json_object();
    for (size_t i = 0; i < source->sources.texts.count; i++) {
        const struct jitscope_source_text *text = source->sources.texts.items[i];
        const char *problem = text->problem ? text->problem : text->caveat;
        if (problem)
            jitscope_page_set_numbered(problems, index_of(source, text->file), json_string(problem));
    }
    json_t *head = source->data->head;
    jitscope_json_set(head, "withSource", json_boolean(!source->view->no_source));
    jitscope_json_set(head, "sourceLines", source->lines);
    jitscope_json_set(head, "definitions", source->definitions);
    jitscope_json_set(head, "sourceProblems", problems);
    jitscope_sources_free(&source->sources);
}
