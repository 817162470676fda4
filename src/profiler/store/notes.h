/* Says what a reader should know before trusting the figures. */
#ifndef JITSCOPE_PROFILER_STORE_NOTES_H
#define JITSCOPE_PROFILER_STORE_NOTES_H

#include "profiler/store/sites.h"

/* The weights of the samples that are in doubt. Zero it to start. */
struct jitscope_doubts {
    uint64_t weights[JITSCOPE_DOUBT_COUNT];
    uint64_t cut_short;
    struct jitscope_table unnamed; /* by thread */
    uint32_t most_unnamed;         /* the thread */
    struct jitscope_table unread;  /* by the path of a file that could not be read */
};

void jitscope_doubts_free(struct jitscope_doubts *doubts);

/* `leaf` is the answer for the sample's innermost frame. */
void jitscope_doubts_add(struct jitscope_doubts *doubts, const struct jitscope_recording *recording,
                         uint32_t thread, struct jitscope_site_answer leaf, uint64_t weight);

__attribute__((format(printf, 2, 3))) void jitscope_notes_add(struct jitscope_recording *recording,
                                                              const char *format, ...);

/* Adds a note for lost samples, and for each doubt that is large enough. */
void jitscope_notes_review(const struct jitscope_catalog *catalog, const struct jitscope_doubts *doubts);

/* Adds a note if waits were not sampled, and took most of the time. */
void jitscope_notes_suggest_wall(struct jitscope_recording *recording);

#endif
