/* A command line with no argument but the names of files, for outputs that are sent on. */
#ifndef JITSCOPE_PROFILER_REPORT_PUBLIC_COMMAND_H
#define JITSCOPE_PROFILER_REPORT_PUBLIC_COMMAND_H

#include "base/must.h"
#include "base/text.h"
#include "profiler/report/terminal.h"

/* Each run of words that are not shown leaves one ellipsis. */
static inline void jitscope_public_command_add(struct jitscope_buffer *line, const char *word, bool shown) {
    if (shown || !line->size || !jitscope_text_ends_with((const char *)line->data, JITSCOPE_ELLIPSIS))
        jitscope_buffer_printf(line, "%s%s", line->size ? " " : "", shown ? word : JITSCOPE_ELLIPSIS);
}

/* Returns the line, to be freed. */
static inline char *jitscope_public_command_finish(struct jitscope_buffer *line) {
    jitscope_buffer_u8(line, 0);
    return jitscope_must_have(line->failed ? NULL : line->data);
}

#endif
