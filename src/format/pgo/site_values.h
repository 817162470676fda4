/* Gathering what value sites saw, in any order, into the form that a raw profile needs. */
#ifndef JITSCOPE_FORMAT_PGO_SITE_VALUES_H
#define JITSCOPE_FORMAT_PGO_SITE_VALUES_H

#include "base/buffer.h"
#include "format/pgo/profraw_image.h"

/* Zero it to start, and free its `items`. A failed allocation sets `failed`, so a caller checks once. */
struct jitscope_site_values {
    struct jitscope_site_value *items;
    size_t count;
    size_t capacity;
    bool failed;
};

void jitscope_site_values_add(struct jitscope_site_values *site_values, uint64_t site, uint64_t value,
                              uint64_t count);

/* A jitscope_raw_site_fn. */
void jitscope_site_values_add_raw(void *site_values, uint64_t site, const struct jitscope_raw_value *values,
                                  unsigned count);

/* Adds up equal values, and sorts by site and then by falling count, with JITSCOPE_OTHER_VALUES last. */
void jitscope_site_values_combine(struct jitscope_site_values *site_values);

/* Combines, then moves the rarest values of any site that has too many into JITSCOPE_OTHER_VALUES. Returns 0,
 * or -ENOMEM if the values are incomplete. */
int jitscope_site_values_settle(struct jitscope_site_values *site_values);

/* A stream that appends to a buffer. */
struct jitscope_byte_stream jitscope_byte_stream_into(struct jitscope_buffer *buffer);

#endif
