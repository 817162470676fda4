#include "profiler/report/annotation.h"
#include "profiler/report/ranking.h"

static json_t *lines_json(struct jitscope_annotation *annotation) {
    json_t *list = json_array();
    for (size_t i = 0; i < annotation->lines.count; i++) {
        const struct jitscope_row *row = &annotation->lines.items[i];
        const char *text = jitscope_sources_line(&annotation->sources, row->file, row->line);
        json_t *line = jitscope_describe_row_json(annotation->selection->recording, row);
        jitscope_json_set(line, "source", text ? jitscope_json_text(text) : json_null());
        if (annotation->selection->program)
            jitscope_json_set(line, "spent_on", jitscope_spending_json(&annotation->spending, row));
        jitscope_json_append(list, line);
    }
    return list;
}

static json_t *source_problems_json(const struct jitscope_sources *sources) {
    json_t *list = json_array();
    for (size_t i = 0; i < sources->texts.count; i++) {
        const struct jitscope_source_text *text = sources->texts.items[i];
        if (text->problem)
            jitscope_json_append(list, json_pack("{s:o,s:s}", "file", jitscope_json_text(text->file),
                                                 "problem", text->problem));
    }
    return list;
}

static json_t *unchecked_sources_json(const struct jitscope_sources *sources) {
    json_t *list = json_array();
    for (size_t i = 0; i < sources->texts.count; i++) {
        const struct jitscope_source_text *text = sources->texts.items[i];
        if (text->caveat)
            jitscope_json_append(list,
                                 json_pack("{s:o,s:o,s:s}", "file", jitscope_json_text(text->file), "path",
                                           jitscope_json_text(text->path), "caveat", text->caveat));
    }
    return list;
}

static json_t *definition_json(struct jitscope_annotation *annotation) {
    json_t *list = json_array();
    for (size_t i = 0; i < annotation->spans.count; i++) {
        const struct jitscope_source_span *span = &annotation->spans.items[i];
        for (uint32_t line = span->first_line; line <= span->last_line; line++) {
            const char *text = jitscope_sources_line(&annotation->sources, span->file, line);
            jitscope_json_append(list,
                                 json_pack("{s:o,s:I,s:o}", "file", jitscope_json_text(span->file), "line",
                                           (json_int_t)line, "source", jitscope_json_text(text ? text : "")));
        }
    }
    return list;
}

static json_t *instruction_json(const struct jitscope_recording *recording,
                                const struct jitscope_annotated_code *code, size_t index) {
    const struct jitscope_instruction *instruction = &code->listing.instructions.items[index];
    char *inlined = jitscope_listing_inline_path(&code->compilation->details->code, instruction->inline_call);
    json_t *object = json_object();
    jitscope_json_set(object, "address", jitscope_json_address(instruction->address));
    jitscope_json_set_count(object, "offset", instruction->offset);
    jitscope_json_set(object, "text", jitscope_json_text(instruction->text));
    jitscope_json_set(object, "target", jitscope_json_text(instruction->target));
    jitscope_json_set(object, "file", jitscope_json_text(instruction->file));
    jitscope_json_set_count(object, "line", instruction->line);
    jitscope_json_set(object, "inlined", jitscope_json_text(inlined));
    jitscope_describe_samples_json(object, "self", recording, code->samples[index].self);
    jitscope_describe_samples_json(object, "calls", recording, code->samples[index].calls);
    free(inlined);
    return object;
}

static json_t *code_json(const struct jitscope_recording *recording,
                         const struct jitscope_annotated_code *code) {
    json_t *object = jitscope_describe_compilation_json(code->compilation), *instructions = json_array();
    jitscope_json_set(object, "name",
                      jitscope_json_text(recording->functions.items[code->compilation->function].name));
    jitscope_json_set_count(object, "number", code->number);
    jitscope_describe_samples_json(object, "self", recording, code->self);
    jitscope_describe_samples_json(object, "total", recording, code->total);
    jitscope_json_set(object, "problem",
                      code->listing.problem ? json_string(code->listing.problem) : json_null());
    for (size_t i = 0; i < code->listing.instructions.count; i++)
        jitscope_json_append(instructions, instruction_json(recording, code, i));
    jitscope_json_set(object, "instructions", instructions);
    return object;
}

void jitscope_annotation_write_json(struct jitscope_annotation *annotation, FILE *stream) {
    const struct jitscope_recording *recording = annotation->selection->recording;
    json_t *head = jitscope_describe_selection_json(annotation->selection);
    json_t *function = jitscope_describe_function_json(recording, &annotation->row);
    jitscope_ranking_add_history(function, recording,
                                 jitscope_history_of(&annotation->history, annotation->row.subject), true);
    jitscope_json_set(head, "function", function);
    jitscope_json_set(head, "lines", lines_json(annotation));
    jitscope_json_set(head, "definition", definition_json(annotation));
    jitscope_json_set(head, "source_problems", source_problems_json(&annotation->sources));
    jitscope_json_set(head, "unchecked_sources", unchecked_sources_json(&annotation->sources));
    struct jitscope_json_list list = jitscope_json_list_begin(stream, head, "compilations");
    for (size_t i = 0; i < annotation->codes.count; i++)
        jitscope_json_list_add(&list, code_json(recording, &annotation->codes.items[i]));
    jitscope_json_list_end(&list);
}
