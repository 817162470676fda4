/* The inside of a profile, for this library and for `jitscope profdata`. */
#ifndef JITSCOPE_PGO_PROFILE_STATE_H
#define JITSCOPE_PGO_PROFILE_STATE_H

#include "base/strings.h"
#include "pgo/profile/layout_cache.h"
#include "pgo/profile/roster.h"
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
    struct jitscope_roster *idle_rosters; /* a list, as long as the most threads that added at once */
    struct jitscope_snapshot snapshot;
};

__attribute__((format(printf, 2, 3))) void jitscope_profile_warn(const struct jitscope_profile *profile,
                                                                 const char *format, ...);

/* Sends the message of a failure, and returns `result`. */
int jitscope_profile_report(const struct jitscope_profile_options *options, int result,
                            const struct jitscope_error *error);

/* Brings the snapshot up to date. Returns 0 or -ENOMEM. */
int jitscope_snapshot_take(struct jitscope_profile *profile);
void jitscope_snapshot_free(struct jitscope_snapshot *snapshot);

/* Returns the name with a hash, or NULL; in the form that the text writer takes. */
const char *jitscope_profile_name_of(void *profile, uint64_t hash);

/* Gives the binary ids in order, as an array of `binary_ids.list.count` to be freed; NULL when memory runs
 * out. */
struct jitscope_string *jitscope_profile_sorted_ids(const struct jitscope_profile *profile);

/* Sorts names as LLVM does, by their bytes. */
struct jitscope_keyed_name {
    uint64_t key; /* the sort's own */
    struct jitscope_stored_name *name;
};
/* `names` has room for twice `count`. */
void jitscope_names_sort(struct jitscope_keyed_name *names, size_t count);

/* Makes one sum of several that share a name and a hash, in the snapshot's arena, and warns if they disagree.
 * Returns NULL when memory runs out. */
struct jitscope_function_sum *jitscope_mismatch_resolve(struct jitscope_profile *profile,
                                                        struct jitscope_function_sum **variants,
                                                        size_t count);

enum { JITSCOPE_OLDEST_LLVM = 9 };

/* Gives the indexed version that the options ask for, or 0. Returns 0 or -EINVAL. */
int jitscope_version_requested(const struct jitscope_profile_write_options *options,
                               struct jitscope_error *error, unsigned *version_out);

/* Says what the snapshot would lose in an indexed version, or returns NULL. */
const char *jitscope_version_loss(const struct jitscope_profile *profile, unsigned version);

struct jitscope_version_choice {
    unsigned version;
    bool hash_variants;
};

/* Chooses the indexed version to write, and warns if it is a guess or changes the profile's meaning.
 * Returns 0 or -EINVAL. */
int jitscope_version_choose(const struct jitscope_profile *profile,
                            const struct jitscope_profile_write_options *options,
                            struct jitscope_error *error, struct jitscope_version_choice *choice_out);

#endif
