/* What the indexed files of one program have in common: the blank of their hash table, and the sum of each of
 * its records. A file that matches it costs that comparison and the adding of the records that are not blank.
 *
 * A profile keeps one, which all threads share. It is made when two files in a row have as many names, or
 * from the first if many are to come. */
#ifndef JITSCOPE_PGO_PROFILE_INDEXED_LAYOUT_H
#define JITSCOPE_PGO_PROFILE_INDEXED_LAYOUT_H

#include "pgo/profile/indexed_records.h"
#include "pgo/profile/traits.h"

struct jitscope_indexed_layout {
    /* Constant once it is shared. */
    struct jitscope_profdata_blank blank;
    JITSCOPE_ARRAY(struct jitscope_function_sum *) sums;
    struct jitscope_evidence evidence;

    /* What the files that matched have added, and the sums do not have yet. It needs the store's lock. */
    uint64_t runs;
    uint64_t *totals; /* for each of the blank's counters */

    _Atomic size_t users;
};

/* Zero it and set `lock` and `store` to start. */
struct jitscope_indexed_layouts {
    pthread_mutex_t lock;
    struct jitscope_sums *store;
    struct jitscope_indexed_layout *shared; /* may be NULL */
    uint64_t unmatched_name_count;          /* of the last file that did not match */
    bool is_eager;                          /* many files are to come, so even the first is worth a layout */
};

/* Adds a file that matched. Returns 0 or -ENOMEM. */
int jitscope_indexed_layout_add(struct jitscope_indexed_layout *layout,
                                const struct jitscope_profdata_changes *changes, uint64_t weight,
                                struct jitscope_sums *store);

/* Lends the shared layout, or returns NULL. */
struct jitscope_indexed_layout *jitscope_indexed_layouts_acquire(struct jitscope_indexed_layouts *layouts);

/* Accepts NULL. The last user moves the totals into the sums, and frees the layout. */
void jitscope_indexed_layouts_release(struct jitscope_indexed_layouts *layouts,
                                      struct jitscope_indexed_layout *layout);

/* Notes a file that did not match. Gives an empty layout to fill in, to be shared or released, or NULL if
 * none is worth making. Returns 0 or -ENOMEM. */
int jitscope_indexed_layouts_propose(struct jitscope_indexed_layouts *layouts,
                                     const struct jitscope_profdata *file,
                                     struct jitscope_indexed_layout **layout_out);

/* Takes over a layout in place of the old one, which it releases. With NULL, only the latter. */
void jitscope_indexed_layouts_share(struct jitscope_indexed_layouts *layouts,
                                    struct jitscope_indexed_layout *layout);

#endif
