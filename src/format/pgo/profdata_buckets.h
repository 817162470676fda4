/* Puts the names of an indexed profile into the buckets of its hash table.
 *
 * Any order within a bucket is valid, but LLVM's gives a file with LLVM's very bytes. LLVM adds the names in
 * sorted order, each at the front of its bucket, and turns every bucket round whenever it resizes the table.
 * So a name's place depends only on its neighbours, and on whether it was turned an odd number of times. That
 * is found without sorting all the names. */
#ifndef JITSCOPE_FORMAT_PGO_PROFDATA_BUCKETS_H
#define JITSCOPE_FORMAT_PGO_PROFDATA_BUCKETS_H

#include "format/pgo/profdata.h"

struct jitscope_bucket_member {
    const struct jitscope_profdata_entry *entry;
    uint32_t bucket;
    bool reversed;
};

struct jitscope_buckets {
    size_t count;                           /* a power of two */
    struct jitscope_bucket_member *members; /* by bucket; the caller frees them */
    size_t member_count;
};

/* Returns 0, -ENOMEM or -EFBIG. */
int jitscope_buckets_fill(const struct jitscope_profdata_entry *entries, size_t count,
                          struct jitscope_buckets *buckets_out);

/* Returns how many members, from `first` on, are in one bucket. */
static inline size_t jitscope_bucket_length(const struct jitscope_buckets *buckets, size_t first) {
    size_t end = first + 1;
    while (end < buckets->member_count && buckets->members[end].bucket == buckets->members[first].bucket)
        end++;
    return end - first;
}

/* Puts one bucket in order. That reads its names, so it is best left until they are needed. */
void jitscope_bucket_arrange(struct jitscope_bucket_member *members, size_t length);

#endif
