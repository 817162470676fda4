/* Reads the events of a recording into its catalog. */
#ifndef JITSCOPE_PROFILER_STORE_EVENTS_H
#define JITSCOPE_PROFILER_STORE_EVENTS_H

#include "profiler/store/catalog.h"

/* What a segment says of itself. Zero it before its first record. */
struct jitscope_segment_facts {
    bool has_start;
    bool is_foreign; /* it is from another run than the segments before it, so nothing of it is taken */
    uint64_t number; /* from 1 */
    int64_t from;
    bool has_end;
    bool is_continued;
};

/* Takes one record. A bad one fails `body` and changes nothing. */
void jitscope_events_read(struct jitscope_catalog *catalog, struct jitscope_segment_facts *segment,
                          unsigned type, struct jitscope_reader *body);

/* Once all compilations are made: sorts the recording's `events`, and gives them their subjects. */
void jitscope_events_finish(const struct jitscope_catalog *catalog);

#endif
