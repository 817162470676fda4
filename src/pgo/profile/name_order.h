/* Sorts names as LLVM does, by their bytes. */
#ifndef JITSCOPE_PGO_PROFILE_NAME_ORDER_H
#define JITSCOPE_PGO_PROFILE_NAME_ORDER_H

#include "pgo/profile/sums.h"

struct jitscope_keyed_name {
    uint64_t key; /* the sort's own */
    struct jitscope_stored_name *name;
};

/* `names` has room for twice `count`. */
void jitscope_names_sort(struct jitscope_keyed_name *names, size_t count);

#endif
