#include <errno.h>

#include "base/must.h"
#include "base/text.h"
#include "cli/profdata/sample/show.h"
#include "cli/profdata/sample/table.h"
#include "pgo/sample/walk.h"

enum { INDENT = 2 };

/* A function is spelled in memory, which is several times as fast as printf. */
struct description {
    const struct jitscope_sample_names *names;
    struct jitscope_buffer text;
};

static inline void put(struct description *description, const char *text) {
    jitscope_buffer_text(&description->text, text);
}

static inline void put_line(struct description *description, size_t indent, const char *text) {
    jitscope_buffer_spaces(&description->text, indent);
    put(description, text);
}

static inline void put_number(struct description *description, uint64_t number, const char *after) {
    jitscope_buffer_decimal(&description->text, number);
    put(description, after);
}

static void put_name(struct description *description, uint32_t name, const char *after) {
    jitscope_text_append_printable(&description->text, jitscope_sample_name(description->names, name)->text);
    put(description, after);
}

static void put_place(struct description *description, size_t indent, struct jitscope_sample_place place,
                      const char *after) {
    put_line(description, indent + INDENT, "");
    jitscope_sample_spell_place(&description->text, place);
    put(description, after);
}

static void put_counts(struct description *description, size_t indent, struct jitscope_sample_step row) {
    bool is_line = row.counts->kind == JITSCOPE_SAMPLE_LINE;
    put_place(description, indent, row.counts->place, is_line ? ": " : ": vtables:");
    if (is_line)
        put_number(description, row.counts->samples, row.count_count > 1 ? ", calls:" : "");
    for (size_t i = is_line; i < row.count_count; i++) {
        put(description, " ");
        put_name(description, row.counts[i].name, ":");
        put_number(description, row.counts[i].samples, "");
    }
    put(description, is_line ? "\n" : " \n");
}

static void put_function(struct description *description, size_t indent,
                         const struct jitscope_sample_function *function) {
    if (function->checksum) {
        put(description, "CFG checksum ");
        put_number(description, function->checksum, "\n");
    }
    size_t lines = jitscope_sample_function_lines(function);
    put_number(description, function->total, ", ");
    put_number(description, function->head, ", ");
    put_number(description, lines, " sampled lines\n");

    struct jitscope_sample_walk walk = {.function = function};
    struct jitscope_sample_step step;
    bool has_step = jitscope_sample_walk_next(&walk, &step);
    put_line(description, indent,
             lines ? "Samples collected in the function's body {\n"
                   : "No samples collected in the function's body\n");
    for (; has_step && !walk.is_past_lines; has_step = jitscope_sample_walk_next(&walk, &step))
        put_counts(description, indent, step);
    if (lines)
        put_line(description, indent, "}\n");
    if (!has_step) {
        put_line(description, indent, "No inlined callsites in this function\n");
        return;
    }
    put_line(description, indent, "Samples collected in inlined callsites {\n");
    for (; has_step; has_step = jitscope_sample_walk_next(&walk, &step)) {
        if (step.inlinee) {
            put_place(description, indent, step.inlinee->place, ": inlined callee: ");
            put_name(description, step.inlinee->name, ": ");
            put_function(description, indent + INDENT + INDENT, step.inlinee);
        } else {
            put_counts(description, indent, step);
        }
    }
    put_line(description, indent, "}\n");
}

void jitscope_sample_print_function(FILE *out, const struct jitscope_sample_names *names,
                                    const struct jitscope_sample_function *function) {
    fputs("Function: ", out);
    jitscope_sample_print_context(out, names, function);
    struct description description = {.names = names};
    put(&description, ": ");
    put_function(&description, 0, function);
    jitscope_must_succeed(description.text.failed ? -ENOMEM : 0);
    fwrite(description.text.data, 1, description.text.size, out);
    jitscope_buffer_free(&description.text);
}
