/* Indented as llvm-profdata indents it, since people compare the two as text. */
#include <inttypes.h>

#include "base/json.h"
#include "base/must.h"
#include "cli/profdata/sample/show.h"
#include "pgo/sample/walk.h"

enum { INDENT = 2 };

struct json_writer {
    FILE *out;
    const struct jitscope_sample_names *names;
    int depth;
    bool has_items; /* in the innermost open array or object */
};

static void start(struct json_writer *writer, const char *key) {
    if (writer->depth)
        fprintf(writer->out, "%s\n%*s", writer->has_items ? "," : "", writer->depth * INDENT, "");
    if (key)
        fprintf(writer->out, "\"%s\": ", key);
    writer->has_items = true;
}

static void open_nest(struct json_writer *writer, const char *key, char bracket) {
    start(writer, key);
    fputc(bracket, writer->out);
    writer->depth++;
    writer->has_items = false;
}

static void close_nest(struct json_writer *writer, char bracket) {
    writer->depth--;
    if (writer->has_items)
        fprintf(writer->out, "\n%*s", writer->depth * INDENT, "");
    fputc(bracket, writer->out);
    writer->has_items = true;
}

static void put_number(struct json_writer *writer, const char *key, uint64_t number) {
    start(writer, key);
    fprintf(writer->out, "%" PRIu64, number);
}

static void put_name(struct json_writer *writer, const char *key, uint32_t name) {
    start(writer, key);
    json_t *text = jitscope_must_have(jitscope_json_text(jitscope_sample_name(writer->names, name)->text));
    json_dumpf(text, writer->out, JSON_ENCODE_ANY);
    json_decref(text);
}

static void open_place(struct json_writer *writer, struct jitscope_sample_place place) {
    open_nest(writer, NULL, '{');
    put_number(writer, "line", place.line);
    if (place.discriminator)
        put_number(writer, "discriminator", place.discriminator);
}

static void put_line(struct json_writer *writer, struct jitscope_sample_step line) {
    open_place(writer, line.counts->place);
    put_number(writer, "samples", line.counts->samples);
    if (line.count_count > 1) {
        open_nest(writer, "calls", '[');
        for (size_t i = 1; i < line.count_count; i++) {
            open_nest(writer, NULL, '{');
            put_name(writer, "function", line.counts[i].name);
            put_number(writer, "samples", line.counts[i].samples);
            close_nest(writer, '}');
        }
        close_nest(writer, ']');
    }
    close_nest(writer, '}');
}

static void put_function(struct json_writer *writer, const struct jitscope_sample_function *function,
                         bool is_outermost) {
    open_nest(writer, NULL, '{');
    put_name(writer, "name", function->name);
    put_number(writer, "total", function->total);
    if (is_outermost)
        put_number(writer, "head", function->head);
    if (jitscope_sample_function_lines(function)) {
        open_nest(writer, "body", '[');
        for (size_t i = 0; i < function->count_count; i++)
            if (function->counts[i].kind == JITSCOPE_SAMPLE_LINE)
                put_line(writer, jitscope_sample_row_at(function, i));
        close_nest(writer, ']');
    }
    if (function->inlinee_count) {
        open_nest(writer, "callsites", '[');
        for (size_t i = 0; i < function->inlinee_count; i++) {
            open_place(writer, function->inlinees[i].place);
            open_nest(writer, "samples", '[');
            put_function(writer, &function->inlinees[i], false);
            close_nest(writer, ']');
            close_nest(writer, '}');
        }
        close_nest(writer, ']');
    }
    close_nest(writer, '}');
}

void jitscope_sample_print_json(FILE *out, const struct jitscope_sample_profile *profile) {
    struct json_writer writer = {out, .names = profile->names};
    open_nest(&writer, NULL, '[');
    for (size_t i = 0; i < profile->root.inlinee_count; i++)
        put_function(&writer, &profile->root.inlinees[i], true);
    close_nest(&writer, ']');
    fputc('\n', out);
}
