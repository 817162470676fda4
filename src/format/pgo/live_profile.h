/* Turns the runtime's cells into standard raw profiles, from its memory or from the live file that a process
 * left behind. docs/formats/live-profile.md describes the file. */
#ifndef JITSCOPE_FORMAT_PGO_LIVE_PROFILE_H
#define JITSCOPE_FORMAT_PGO_LIVE_PROFILE_H

#include "base/error.h"
#include "format/pgo/cells.h"

/* Takes the place of the magic number of a file's first raw profile once chunks follow it. */
#define JITSCOPE_LIVE_MAGIC UINT64_C(0x666f72706c736a81) /* "\x81jslprof" */

/* Whether these bytes start a live file. 8 are enough. */
bool jitscope_live_recognise(const void *bytes, size_t size);

/* Appends the raw profiles that a live file stands for. `bytes` is aligned to 8. Fails with -EBADMSG, -EFBIG,
 * -ENOTSUP or -ENOMEM. */
int jitscope_live_convert(const void *bytes, size_t size, struct jitscope_error *error,
                          struct jitscope_buffer *raw);

/* Writes one raw profile from a JIT's chunks. Fails with -EBADMSG, -EFBIG, -ENOTSUP, -ENOMEM or the stream's
 * error.
 */
int jitscope_live_write_jit(const struct jitscope_cell_chunk *const *chunks, size_t chunk_count,
                            unsigned llvm_release, struct jitscope_error *error,
                            struct jitscope_byte_stream *stream);

/* Adds the values in one of a module's chunks, given where its records were loaded. Fails with -EBADMSG. */
int jitscope_live_read_module_values(const struct jitscope_cell_chunk *chunk,
                                     const struct jitscope_raw_image *image, uint64_t records_address,
                                     struct jitscope_error *error, struct jitscope_site_values *site_values);

#endif
