/* Several runs of one module, added up under the addresses of one of them. */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_SUM_H
#define JITSCOPE_PGO_RUNTIME_MODULE_SUM_H

#include "format/pgo/profraw_image.h"
#include "pgo/runtime/store.h"

struct jitscope_sum {
    struct jitscope_raw_image image; /* its counters and bitmap are the module's own until a run is added */
    struct jitscope_site_values site_values;
    uint8_t *copy;
    const struct jitscope_raw_image *borrowed; /* a run whose values are added only as the sum is written */
};

/* Starts with what the module has counted so far. */
void jitscope_sum_start(const struct jitscope_raw_image *image, const struct jitscope_cell_store *store,
                        struct jitscope_sum *sum_out);

/* Starts with nothing counted. Fails with -ENOMEM. */
int jitscope_sum_start_empty(const struct jitscope_raw_image *image, struct jitscope_sum *sum_out);

void jitscope_sum_free(struct jitscope_sum *sum);

/* Adds every raw profile in these bytes. Fails with -ENOMEM, or -EBADMSG if one is not of this module. */
int jitscope_sum_add(struct jitscope_sum *sum, const void *bytes, size_t size);

/* Takes on the addresses of a matching run, which must outlive the writing of the sum. The sum's values are
 * sorted afterwards. */
void jitscope_sum_move_to(struct jitscope_sum *sum, const struct jitscope_raw_image *run);

/* Adds the run that the sum has moved to, without a copy of its values. Fails with -ENOMEM. */
int jitscope_sum_borrow(struct jitscope_sum *sum, const struct jitscope_raw_image *run);

/* A jitscope_contents_fn for a sum. Fails with -ENOMEM rather than leave values out. */
int jitscope_sum_write(void *context, struct jitscope_byte_stream *stream);

#endif
