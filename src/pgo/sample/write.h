/* Writing a sample profile, as text or in either binary format. */
#ifndef JITSCOPE_PGO_SAMPLE_WRITE_H
#define JITSCOPE_PGO_SAMPLE_WRITE_H

#include "base/error.h"
#include "pgo/sample/arrange.h"

/* Appends the text form. With `mark_flat`, functions that have no inlinees say so. Fails with -EINVAL for a
 * name that would not read back as it is. */
int jitscope_sample_write_text(const struct jitscope_sample_arrangement *arrangement, bool mark_flat,
                               struct jitscope_error *error, struct jitscope_buffer *output);

/* Whether a name can stand anywhere in the text form. */
bool jitscope_sample_name_fits_text(const char *name);

/* Zeroed, it gives the plain binary format, which has no room for contexts, probes, hashes or symbols. */
struct jitscope_sample_binary_options {
    bool extended; /* the rest need this */
    bool compress, hash_names, vtables;
    bool partial;      /* a function that is missing is unknown, not cold */
    bool split_layout; /* functions with no inlinees lie apart, for ThinLTO to skip */
};

/* Fills an empty buffer. */
void jitscope_sample_write_binary(const struct jitscope_sample_arrangement *arrangement,
                                  const struct jitscope_sample_binary_options *options,
                                  struct jitscope_buffer *output);

#endif
