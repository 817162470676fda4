/* Raw profiles as the runtime needs them: its own machine's, section by section, to add one run to another.
 *
 * Like the writer, this allocates nothing and needs no libc.
 */
#ifndef JITSCOPE_FORMAT_PGO_PROFRAW_IMAGE_H
#define JITSCOPE_FORMAT_PGO_PROFRAW_IMAGE_H

#include "base/reader.h"
#include "format/pgo/profraw_write.h"

/* Reads the next profile and the zeros after it. The image points into the reader's bytes. Returns false,
 * with the reader near the fault, unless it is whole and laid out as the writer would have done. */
bool jitscope_raw_image_read(struct jitscope_reader *reader, struct jitscope_raw_image *image_out);

/* Whether two images have the same functions, with their counters in the same places. */
bool jitscope_raw_image_matches(const struct jitscope_raw_image *a, const struct jitscope_raw_image *b);

/* A number that images share if they match, whatever their load addresses. */
uint64_t jitscope_raw_image_signature(const struct jitscope_raw_image *image);

uint64_t jitscope_raw_image_count_sites(const struct jitscope_raw_image *image);

/* ---- Values ---- */

struct __attribute__((packed, may_alias)) jitscope_raw_value {
    uint64_t value;
    uint64_t count;
};

/* Takes the values of one site, as the file has them. Sites come in rising order, and empty ones not at all.
 */
typedef void jitscope_raw_site_fn(void *context, uint64_t site, const struct jitscope_raw_value *values,
                                  unsigned count);

/* Reads the value data of one function that has sites. `visit` may be NULL. Returns false unless the data has
 * the sites that the record declares. */
bool jitscope_raw_values_read(struct jitscope_reader *reader, const struct jitscope_raw_image *image,
                              size_t record, jitscope_raw_site_fn *visit, void *context);

/* For an image that was read. */
void jitscope_raw_image_visit_sites(const struct jitscope_raw_image *image, jitscope_raw_site_fn *visit,
                                    void *context);

/* Goes through the value data of an image that was read, for a caller that wants only some functions'. */
struct jitscope_raw_walk {
    const struct jitscope_raw_image *image;
    size_t record, position; /* 0 to start */
};

/* Returns the data that was skipped. */
struct jitscope_raw_section jitscope_raw_walk_skip_to(struct jitscope_raw_walk *walk, size_t record);

/* Visits the sites of the record that was skipped to, which must have some. */
void jitscope_raw_walk_visit(struct jitscope_raw_walk *walk, jitscope_raw_site_fn *visit, void *context);

/* ---- Adding one run to another ---- */

/* The timestamps of two runs have no sum. */
static inline bool jitscope_raw_image_can_be_added(const struct jitscope_raw_image *image) {
    return !(image->version_word & JITSCOPE_PROFRAW_TEMPORAL);
}

/* These take counters and a bitmap that are laid out as the image's. */
void jitscope_raw_image_clear_counts(const struct jitscope_raw_image *image, uint8_t *counters,
                                     uint8_t *bitmap);
void jitscope_raw_image_add_counts(const struct jitscope_raw_image *image, uint8_t *counters,
                                   uint8_t *bitmap);

#endif
