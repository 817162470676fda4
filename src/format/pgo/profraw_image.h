/* Raw profiles as the runtime needs them: its own machine's, section by section, to add one run to another.
 */
#ifndef JITSCOPE_FORMAT_PGO_PROFRAW_IMAGE_H
#define JITSCOPE_FORMAT_PGO_PROFRAW_IMAGE_H

#include "base/error.h"
#include "base/reader.h"
#include "format/pgo/site_values.h"

/* Reads the next profile, and adds its values to `site_values`, which may be NULL. The image points into the
 * reader's bytes. Fails with -EBADMSG or -ENOTSUP. */
int jitscope_raw_image_read(struct jitscope_reader *reader, struct jitscope_site_values *site_values,
                            struct jitscope_error *error, struct jitscope_raw_image *image_out);

/* Whether two images have the same functions, with their counters in the same places. */
bool jitscope_raw_image_matches(const struct jitscope_raw_image *a, const struct jitscope_raw_image *b);

/* A number that images share if they match, whatever their load addresses. */
uint64_t jitscope_raw_image_signature(const struct jitscope_raw_image *image);

bool jitscope_raw_image_has_sites(const struct jitscope_raw_image *image);

/* The timestamps of two runs have no sum. */
static inline bool jitscope_raw_image_can_be_added(const struct jitscope_raw_image *image) {
    return !(image->version_word & JITSCOPE_PROFRAW_TEMPORAL);
}

/* Adds the counters and bitmap of `image` to those of a matching one. */
void jitscope_raw_image_add_counts(const struct jitscope_raw_image *image, uint8_t *counters,
                                   uint8_t *bitmap);

/* Changes addresses that were recorded with `from` loaded into those they have in `to`, which matches it. Any
 * other address means nothing in `to`, and becomes JITSCOPE_OTHER_VALUES. */
void jitscope_raw_image_move_addresses(const struct jitscope_raw_image *from,
                                       const struct jitscope_raw_image *to,
                                       struct jitscope_site_values *site_values);

#endif
