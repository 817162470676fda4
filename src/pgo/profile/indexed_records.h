/* Adding many records of an indexed file whose sums are known. Each step from a record to the values of its
 * sites misses the cache, and with a list those misses can overlap. */
#ifndef JITSCOPE_PGO_PROFILE_INDEXED_RECORDS_H
#define JITSCOPE_PGO_PROFILE_INDEXED_RECORDS_H

#include "format/pgo/profdata_blank.h"
#include "pgo/profile/sums.h"

struct jitscope_indexed_addition {
    struct jitscope_function_sum *const *sums; /* by the records' positions */
    unsigned version;
    uint64_t weight;
};

/* Needs the store's lock. Returns 0 or -ENOMEM. */
int jitscope_indexed_records_add(const jitscope_record_changes *records,
                                 const struct jitscope_indexed_addition *addition,
                                 struct jitscope_sums *store);

#endif
