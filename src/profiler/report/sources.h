/* Source text, which is given out only if the file is still as it was while recording. */
#ifndef JITSCOPE_PROFILER_REPORT_SOURCES_H
#define JITSCOPE_PROFILER_REPORT_SOURCES_H

#include "base/file.h"
#include "profiler/store/recording.h"

struct jitscope_source_text {
    const char *file;
    const char *problem; /* NULL, or why there is no text: the end of a sentence that starts with the file */
    struct jitscope_input input;
    JITSCOPE_ARRAY(size_t) line_starts;
};

/* Set `recording` and, if wanted, `folder`; zero the rest. */
struct jitscope_sources {
    const struct jitscope_recording *recording;
    const char *folder;                                  /* also searched, for files that have moved */
    JITSCOPE_ARRAY(struct jitscope_source_text *) texts; /* in the order first asked for */
    struct jitscope_table numbers;
    struct jitscope_buffer line;
};

void jitscope_sources_free(struct jitscope_sources *sources);

/* `file` is a text of the recording. */
const struct jitscope_source_text *jitscope_sources_open(struct jitscope_sources *sources, const char *file);

/* A line with its tabs expanded, and shortened if very long; NULL if there is none. It lasts until the next
 * call. */
const char *jitscope_sources_line(struct jitscope_sources *sources, const char *file, uint32_t line);

#endif
