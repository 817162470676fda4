/* Several runs of one module, added up under this run's addresses, and the files that they go to. */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_SUM_H
#define JITSCOPE_PGO_RUNTIME_MODULE_SUM_H

#include <stdio.h>

#include "format/pgo/profraw_image.h"
#include "pgo/runtime/file_stream.h"
#include "pgo/runtime/store.h"

struct jitscope_sum {
    struct jitscope_raw_image image; /* its counters and bitmap are the module's own until a run is added */
    struct jitscope_site_values site_values;
    uint8_t *copy;
};

/* Starts with what the module has counted so far. */
void jitscope_sum_start(const struct jitscope_raw_image *image, const struct jitscope_cell_store *store,
                        struct jitscope_sum *sum_out);

/* Starts with nothing counted. Fails with -ENOMEM. */
int jitscope_sum_start_empty(const struct jitscope_raw_image *image, struct jitscope_sum *sum_out);

void jitscope_sum_free(struct jitscope_sum *sum);

/* Adds every raw profile in these bytes. Fails with -ENOMEM, or -EBADMSG if one is not of this module. */
int jitscope_sum_add(struct jitscope_sum *sum, const void *bytes, size_t size);

/* A jitscope_contents_fn for a sum. Fails with -ENOMEM rather than leave values out. */
int jitscope_sum_write(void *context, struct jitscope_byte_stream *stream);

/* These return 0 or a negative errno, and on failure leave the file as it was. */
int jitscope_sum_append_to(struct jitscope_sum *sum, const char *path);
int jitscope_sum_merge_into_open(struct jitscope_sum *sum, FILE *file);

/* Likewise. Adds the file to the sum, and replaces it with what `write` then makes of the sum. Without locks
 * that could lose another process's run, so it appends instead, and returns JITSCOPE_SUM_APPENDED. */
enum { JITSCOPE_SUM_APPENDED = 1 };
int jitscope_sum_merge_into(struct jitscope_sum *sum, const char *path, jitscope_contents_fn *write,
                            void *context);

/* Sets counters and bitmap, laid out as the image's, to what they start as. */
void jitscope_counts_clear(const struct jitscope_raw_image *image, uint8_t *counters, uint8_t *bitmap);

#endif
