/* Adds up the selected samples under the rows that their frames count towards. */
#ifndef JITSCOPE_PROFILER_REPORT_SUMS_H
#define JITSCOPE_PROFILER_REPORT_SUMS_H

#include "profiler/report/selection.h"

/* How a frame counts: towards the row above these bits, if it is listed. */
enum { JITSCOPE_ROW_IS_LISTED = 1 << 0, JITSCOPE_ROW_IS_INLINED = 1 << 1, JITSCOPE_ROW_SHIFT = 2 };

/* A row's weights, as tally.h has them. They are apart from its texts so that more fit in the processor's
 * cache. */
struct jitscope_row_sums {
    _Alignas(32) uint64_t self;
    uint64_t total;
    uint64_t inlined;
    uint32_t level; /* where it was last put on the stack */
};

/* `frame_rows` has an item for each frame of the recording. Returns one for each row, to be freed. */
struct jitscope_row_sums *jitscope_row_sums_make(const struct jitscope_selection *selection,
                                                 const uint32_t *frame_rows, size_t row_count);

#endif
