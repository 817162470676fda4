/* The inside of a profile, for this library and for `jitscope profdata`. */
#ifndef JITSCOPE_PGO_PROFILE_PROFILE_H
#define JITSCOPE_PGO_PROFILE_PROFILE_H

#include "base/strings.h"
#include "pgo/profile/layout_cache.h"
#include "pgo/profile/order_cache.h"
#include "pgo/profile/traces.h"

/* The sums in order, as records. It lasts until the next addition. */
struct jitscope_snapshot {
    bool current;
    JITSCOPE_ARRAY(const struct jitscope_profile_record *) records;
    JITSCOPE_ARRAY(struct jitscope_profdata_entry) names; /* those that have records */
    JITSCOPE_ARRAY(const struct jitscope_stored_name *) vtable_names;
    struct jitscope_evidence evidence;
    bool has_vtable_sites;
    struct jitscope_arena arena;
};

struct jitscope_profile {
    struct jitscope_sums store;
    struct jitscope_layout_cache layouts;
    struct jitscope_profile_options options;
    struct jitscope_correlation *correlations; /* borrowed; set before anything is added */
    size_t correlation_count;

    pthread_mutex_t lock; /* for the rest */
    struct jitscope_traits traits;
    const char *first_label; /* of the first input that had records */
    struct jitscope_strings labels, binary_ids;
    struct jitscope_strings maps; /* whole files of the runtime's lightweight mode */
    struct jitscope_traces traces;
    struct jitscope_order_cache
        *idle_order_caches; /* a list, as long as the most threads that added at once */
    struct jitscope_snapshot snapshot;
};

#endif
