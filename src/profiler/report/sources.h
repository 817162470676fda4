/* Source text. A file that has a checksum in the recording is given out only if it is still the same. One
 * that has none is read only from a folder that the user named, and comes with a caveat. */
#ifndef JITSCOPE_PROFILER_REPORT_SOURCES_H
#define JITSCOPE_PROFILER_REPORT_SOURCES_H

#include "profiler/report/source_search.h"

/* `problem` and `caveat` are the ends of sentences that start with the file. */
struct jitscope_source_text {
    const char *file;
    const char *problem; /* NULL, or why there is no text */
    const char *caveat;  /* NULL, or why the text may not be what ran: show it with the text */
    char *path;          /* from which the text was read, or NULL */
    struct jitscope_input input;
    JITSCOPE_ARRAY(size_t) line_starts;
};

/* Set `recording` and, if wanted, `folder`; zero the rest. */
struct jitscope_sources {
    const struct jitscope_recording *recording;
    const char *folder; /* also searched: a root of sources, or of a project */
    JITSCOPE_ARRAY(struct jitscope_source_text *) texts; /* in the order first asked for */
    struct jitscope_strings files;                       /* numbered as `texts` */
    struct jitscope_source_search search;
    struct jitscope_buffer line;
};

void jitscope_sources_free(struct jitscope_sources *sources);

/* `file` must last as long as `sources`. */
const struct jitscope_source_text *jitscope_sources_open(struct jitscope_sources *sources, const char *file);

/* A line with its tabs expanded, and shortened if very long; NULL if there is none. It lasts until the next
 * call. */
const char *jitscope_sources_line(struct jitscope_sources *sources, const char *file, uint32_t line);

struct jitscope_source_span {
    const char *file; /* the function's own, or the one that its name implies */
    uint32_t first_line, last_line;
};

typedef JITSCOPE_ARRAY(struct jitscope_source_span) jitscope_source_spans;

/* The text of a function whose samples have no lines: from the line of its definition, or else found by its
 * name, when each overload has a span. None if that fails. Free `items`. */
jitscope_source_spans jitscope_sources_locate(struct jitscope_sources *sources,
                                              const struct jitscope_function *function);

/* Fails if writing to `output` would replace a file in `folder` that may be a source of the recording. */
int jitscope_sources_check_output(const struct jitscope_recording *recording, const char *folder,
                                  const char *output, struct jitscope_error *error);

#endif
