/* Gathering what value sites saw, in any order, into the form that a raw profile needs. */
#ifndef JITSCOPE_FORMAT_PGO_TALLIES_H
#define JITSCOPE_FORMAT_PGO_TALLIES_H

#include "base/buffer.h"
#include "format/pgo/profraw_write.h"

/* Zero it to start, and free its `items`. A failed allocation sets `failed`, so a caller checks once. */
struct jitscope_tallies {
    struct jitscope_tally *items;
    size_t count;
    size_t capacity;
    bool failed;
};

void jitscope_tallies_add(struct jitscope_tallies *tallies, uint64_t site, uint64_t value, uint64_t count);

/* Adds up equal values, and sorts by site and then by falling count, with JITSCOPE_TALLY_OTHER last. */
void jitscope_tallies_combine(struct jitscope_tallies *tallies);

/* Combines, then moves the rarest values of any site that has too many into JITSCOPE_TALLY_OTHER. Returns 0,
 * or -ENOMEM if the tallies are incomplete. */
int jitscope_tallies_settle(struct jitscope_tallies *tallies);

/* A stream that appends to a buffer. */
struct jitscope_byte_stream jitscope_byte_stream_into(struct jitscope_buffer *buffer);

#endif
