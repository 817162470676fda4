/* A blank is what the hash table of an indexed profile would hold if its program had never run.
 *
 * The indexed files of one program have the same items in the same order, and differ from the blank only
 * where code ran. Comparing bytes finds those places, and proves the rest sound, far faster than parsing. */
#ifndef JITSCOPE_FORMAT_PGO_PROFDATA_BLANK_H
#define JITSCOPE_FORMAT_PGO_PROFDATA_BLANK_H

#include "base/array.h"
#include "format/pgo/profdata.h"

/* Zero it and set `version` to start. */
struct jitscope_profdata_blank {
    unsigned version;
    struct jitscope_buffer bytes;
    JITSCOPE_ARRAY(struct jitscope_blank_item) items;
    size_t counter_count;
};

/* A position is among all the file's counters, or all its records. */
struct jitscope_count_change {
    size_t position;
    uint64_t count;
};

struct jitscope_record_change {
    struct jitscope_profdata_record record;
    size_t position;
};

typedef JITSCOPE_ARRAY(struct jitscope_record_change) jitscope_record_changes;

/* What is not blank in a file. Zero it to start, and free the arrays' `items`. */
struct jitscope_profdata_changes {
    JITSCOPE_ARRAY(struct jitscope_count_change) counts; /* of records in which nothing else differs */
    jitscope_record_changes records;
};

void jitscope_profdata_blank_free(struct jitscope_profdata_blank *blank);

/* Appends a file's next item, for which its cursor stood at `start`. Returns 0, -ENOMEM, or -ENOTSUP for an
 * item that is damaged, too old or huge, or has pseudo counts or a GPU's data. */
int jitscope_profdata_blank_add(struct jitscope_profdata_blank *blank, size_t start,
                                struct jitscope_profdata_item item);

/* Lists where a file differs from the blank, and gives a cursor that has passed all items. Returns 0,
 * -ENOMEM, or -ENOTSUP if it differs in more than its counts, bitmaps and values. */
int jitscope_profdata_blank_compare(const struct jitscope_profdata_blank *blank,
                                    const struct jitscope_profdata *file,
                                    struct jitscope_profdata_changes *changes,
                                    struct jitscope_profdata_cursor *end_out);

#endif
