/* Copies the entries of an .eh_frame section that describe some code, for use at another address.
 *
 * The copy holds only pc-relative pointers, so it stays right when it and the code move together. Personality
 * routines and language data are left out: they serve exceptions, not backtraces. The layout is that of the
 * Linux Standard Base, "Exception Frames".
 */
#ifndef JITSCOPE_FORMAT_PROFILER_FRAME_COPY_H
#define JITSCOPE_FORMAT_PROFILER_FRAME_COPY_H

#include <jitscope/code.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/error.h"

/* The entries of one section, by address. Zero it to start. It points into the section. */
struct jitscope_frame_index {
    JITSCOPE_ARRAY(struct jitscope_frame_common) commons;
    JITSCOPE_ARRAY(struct jitscope_frame_entry) entries;
};

/* `address` is the one that the section's pc-relative fields assume. Returns 0, -EINVAL or -ENOMEM. */
int jitscope_frame_index_fill(struct jitscope_frame_index *index, const void *section, size_t size,
                              uint64_t address, struct jitscope_error *error);
void jitscope_frame_index_free(struct jitscope_frame_index *index);

/* Gives the code of the first entry that ends after `address`, if there is one. */
bool jitscope_frame_index_find(const struct jitscope_frame_index *index, uint64_t address,
                               uint64_t *start_out, uint64_t *size_out);

/* Fills `buffer` with a section for `address` that describes `ranges`. It is left empty if no entry does. */
void jitscope_frame_copy(struct jitscope_buffer *buffer, const struct jitscope_frame_index *index,
                         const struct jitscope_range *ranges, size_t range_count, uint64_t address);

/* Appends the .eh_frame_hdr for a copy that was made for one range, at an address near that range. Returns
 * its size. */
size_t jitscope_frame_append_header(struct jitscope_buffer *buffer);

#endif
