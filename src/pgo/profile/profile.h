/* libjitscope-profile, which merges, searches and writes instrumentation profiles.
 *
 * A profile is a running sum. add.c tells an input's format, and a reader (readers.h) checks all of it before
 * any is added (input.h) to the sums of its functions (sums.h), which hang from their names (names.h). When
 * somebody asks for records, snapshot.h lists the sums and resolves those that disagree (mismatch.h).
 * output.h writes the snapshot, in a version that version.h chooses. index.c stands apart: it looks names up
 * in an indexed file without loading it.
 *
 * Most inputs of a large merge are runs of one program, so what they share is worked out once. A raw profile
 * whose records and names match a cached layout (layout.h) costs that comparison and the adding of its
 * counters and values. Indexed files have a layout too (indexed_layout.h), and different binaries share the
 * names of their libraries (name_blobs.h). Memory follows the number of distinct functions, not of inputs.
 *
 * Many threads may add at once, and none while a snapshot is taken. This header has the inside of a profile,
 * for this library and for `jitscope profdata`.
 */
#ifndef JITSCOPE_PGO_PROFILE_PROFILE_H
#define JITSCOPE_PGO_PROFILE_PROFILE_H

#include "base/strings.h"
#include "pgo/profile/indexed_layout.h"
#include "pgo/profile/layout_cache.h"
#include "pgo/profile/traces.h"

typedef JITSCOPE_ARRAY(const struct jitscope_stored_name *) jitscope_stored_names;

/* The sums as records. It lasts until the next addition. */
struct jitscope_snapshot {
    bool current;
    bool sorted; /* by name; a name's records are always in the order of their hashes */
    JITSCOPE_ARRAY(const struct jitscope_profile_record *) records;
    JITSCOPE_ARRAY(struct jitscope_profdata_entry) names; /* those that have records */
    JITSCOPE_ARRAY(const struct jitscope_profile_record *)
    valued;                             /* those whose sites saw anything, in any order */
    jitscope_stored_names vtable_names; /* sorted */
    struct jitscope_evidence evidence;
    bool has_vtable_sites;
    struct jitscope_arena arena;
};

struct jitscope_profile {
    struct jitscope_sums store;
    struct jitscope_layout_cache layouts;
    struct jitscope_indexed_layouts indexed_layouts;
    struct jitscope_profile_options options;
    struct jitscope_correlation *correlations; /* borrowed; set before anything is added */
    size_t correlation_count;

    pthread_mutex_t lock; /* for the rest */
    struct jitscope_traits traits;
    const char *first_label; /* of the first input that had records */
    struct jitscope_strings labels, binary_ids;
    struct jitscope_strings maps; /* whole files of the runtime's lightweight mode */
    struct jitscope_traces traces;
    struct jitscope_snapshot snapshot;
};

#endif
