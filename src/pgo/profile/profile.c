/* A profile's lifetime. */
#include <errno.h>

#include "base/sized.h"
#include "pgo/profile/snapshot.h"

enum { DEFAULT_MAX_TRACES = 100, DEFAULT_MAX_TRACE_LENGTH = 10000 };

int jitscope_profile_create(const struct jitscope_profile_options *options,
                            struct jitscope_profile **profile_out) {
    struct jitscope_profile_options known;
    int result = jitscope_sized_copy_options(&known, sizeof known, options, NULL);
    if (result < 0)
        return result;
    struct jitscope_profile *profile = malloc(sizeof *profile);
    if (!profile)
        return -ENOMEM;
    *profile = (struct jitscope_profile){
        .layouts = {.lock = PTHREAD_MUTEX_INITIALIZER, .store = &profile->store},
        .indexed_layouts = {.lock = PTHREAD_MUTEX_INITIALIZER, .store = &profile->store},
        .options = known,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .traits = jitscope_traits_none(),
    };
    jitscope_sums_init(&profile->store);
    profile->traces.max_count = known.max_traces ? known.max_traces : DEFAULT_MAX_TRACES;
    profile->traces.max_length = known.max_trace_length ? known.max_trace_length : DEFAULT_MAX_TRACE_LENGTH;
    *profile_out = profile;
    return 0;
}

void jitscope_profile_destroy(struct jitscope_profile *profile) {
    if (!profile)
        return;
    jitscope_snapshot_free(&profile->snapshot);
    jitscope_traces_free(&profile->traces);
    jitscope_indexed_layouts_share(&profile->indexed_layouts, NULL);
    jitscope_strings_free(&profile->binary_ids);
    jitscope_strings_free(&profile->labels);
    jitscope_strings_free(&profile->maps);
    jitscope_layout_cache_free(&profile->layouts);
    jitscope_sums_free(&profile->store);
    free(profile);
}

uint64_t jitscope_profile_get_flags(const struct jitscope_profile *profile) {
    return jitscope_traits_flags(&profile->traits);
}
