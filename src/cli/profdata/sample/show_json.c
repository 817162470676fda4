/* Indented as llvm-profdata indents it, since people compare the two as text. */
#include <errno.h>

#include "base/json.h"
#include "base/must.h"
#include "cli/profdata/sample/show.h"
#include "pgo/sample/walk.h"

enum { INDENT = 2 };

struct json_writer {
    const struct jitscope_sample_names *names;
    char **quoted_names; /* by number; NULL until needed */
    struct jitscope_buffer text;
    size_t depth;
    bool has_items; /* in the innermost open array or object */
};

static void break_line(struct json_writer *writer) {
    jitscope_buffer_u8(&writer->text, '\n');
    jitscope_buffer_spaces(&writer->text, writer->depth * INDENT);
}

static void start(struct json_writer *writer, const char *key) {
    if (writer->has_items)
        jitscope_buffer_u8(&writer->text, ',');
    if (writer->depth)
        break_line(writer);
    if (key) {
        jitscope_buffer_u8(&writer->text, '"');
        jitscope_buffer_text(&writer->text, key);
        jitscope_buffer_text(&writer->text, "\": ");
    }
    writer->has_items = true;
}

static void open_nest(struct json_writer *writer, const char *key, char bracket) {
    start(writer, key);
    jitscope_buffer_u8(&writer->text, bracket);
    writer->depth++;
    writer->has_items = false;
}

static void close_nest(struct json_writer *writer, char bracket) {
    writer->depth--;
    if (writer->has_items)
        break_line(writer);
    jitscope_buffer_u8(&writer->text, bracket);
    writer->has_items = true;
}

static void put_number(struct json_writer *writer, const char *key, uint64_t number) {
    start(writer, key);
    jitscope_buffer_decimal(&writer->text, number);
}

static void put_name(struct json_writer *writer, const char *key, uint32_t name) {
    if (!writer->quoted_names[name]) {
        json_t *text = jitscope_json_text(jitscope_sample_name(writer->names, name)->text);
        writer->quoted_names[name] = jitscope_must_have(json_dumps(text, JSON_ENCODE_ANY));
        json_decref(text);
    }
    start(writer, key);
    jitscope_buffer_text(&writer->text, writer->quoted_names[name]);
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

static void flush(struct json_writer *writer, FILE *out) {
    jitscope_must_succeed(writer->text.failed ? -ENOMEM : 0);
    fwrite(writer->text.data, 1, writer->text.size, out);
    jitscope_buffer_clear(&writer->text);
}

void jitscope_sample_print_json(FILE *out, const struct jitscope_sample_profile *profile) {
    size_t name_count = profile->names->texts.list.count;
    struct json_writer writer = {profile->names,
                                 .quoted_names = jitscope_must_allocate(name_count + 1, sizeof(char *))};
    open_nest(&writer, NULL, '[');
    for (size_t i = 0; i < profile->root.inlinee_count; i++) {
        put_function(&writer, &profile->root.inlinees[i], true);
        flush(&writer, out);
    }
    close_nest(&writer, ']');
    jitscope_buffer_u8(&writer.text, '\n');
    flush(&writer, out);
    for (size_t name = 1; name <= name_count; name++)
        free(writer.quoted_names[name]);
    free(writer.quoted_names);
    jitscope_buffer_free(&writer.text);
}
