/* Sorts names as LLVM does, by their bytes. */
#ifndef JITSCOPE_FORMAT_PGO_NAME_ORDER_H
#define JITSCOPE_FORMAT_PGO_NAME_ORDER_H

#include "format/pgo/profdata.h"

struct jitscope_ranked_name {
    uint64_t key; /* the sort's own */
    const struct jitscope_profdata_entry *entry;
};

int jitscope_names_compare(const char *a, size_t a_size, const char *b, size_t b_size);

/* Returns the entries in order, as an array to be freed; NULL when memory runs out. */
struct jitscope_ranked_name *jitscope_names_sort(const struct jitscope_profdata_entry *entries, size_t count);

/* The same, but only so far that all names before each of the positions `cuts` are less than those from there
 * on. With few cuts, most names are looked at once. */
struct jitscope_ranked_name *jitscope_names_partition(const struct jitscope_profdata_entry *entries,
                                                      size_t count, const size_t *cuts, size_t cut_count);

#endif
