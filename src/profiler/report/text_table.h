/* A string table for formats that refer to texts by index. Zero it to start. */
#ifndef JITSCOPE_PROFILER_REPORT_TEXT_TABLE_H
#define JITSCOPE_PROFILER_REPORT_TEXT_TABLE_H

#include "base/must.h"
#include "base/strings.h"
#include "base/text.h"

struct jitscope_text_table {
    struct jitscope_strings strings; /* printable, in the order of their indexes */
    struct jitscope_buffer scratch;
};

static inline uint32_t jitscope_text_table_index(struct jitscope_text_table *table, const char *text) {
    jitscope_buffer_clear(&table->scratch);
    jitscope_text_append_printable(&table->scratch, text);
    uint32_t number = table->scratch.failed
                          ? 0
                          : jitscope_strings_add(&table->strings, table->scratch.data, table->scratch.size);
    return jitscope_must_have_number(number) - 1;
}

static inline void jitscope_text_table_free(struct jitscope_text_table *table) {
    jitscope_strings_free(&table->strings);
    jitscope_buffer_free(&table->scratch);
}

#endif
