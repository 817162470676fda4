#include "cli/profdata/sample/table.h"

#include "base/text.h"

void jitscope_sample_row_cell(struct jitscope_sample_row *row, int next_column, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    row->width += vfprintf(row->out, format, arguments);
    va_end(arguments);
    row->width += fprintf(row->out, "%*s", JITSCOPE_MAX(next_column - row->width, 1), "");
}

void jitscope_sample_print_context(FILE *out, const struct jitscope_sample_names *names,
                                   const struct jitscope_sample_function *function) {
    struct jitscope_buffer text = {0};
    jitscope_text_print(out, jitscope_sample_context_text(&text, names, function));
    jitscope_buffer_free(&text);
}
