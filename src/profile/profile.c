/* A profile's lifetime and its messages. */
#include <errno.h>
#include <stdarg.h>

#include "profile/state.h"

enum { DEFAULT_MAX_TRACES = 100, DEFAULT_MAX_TRACE_LENGTH = 10000 };

void jitscope_profile_copy_sized(void *target, size_t target_size, const void *given) {
    memset(target, 0, target_size);
    if (given)
        memcpy(target, given, JITSCOPE_MIN(*(const size_t *)given, target_size));
}

int jitscope_profile_create(const struct jitscope_profile_options *options,
                            struct jitscope_profile **profile_out) {
    struct jitscope_profile *profile = aligned_alloc(_Alignof(struct jitscope_profile), sizeof *profile);
    if (!profile)
        return -ENOMEM;
    *profile = (struct jitscope_profile){
        .layouts = {.lock = PTHREAD_MUTEX_INITIALIZER, .store = &profile->store},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .traits = jitscope_traits_none(),
    };
    jitscope_sums_init(&profile->store);
    jitscope_profile_copy_sized(&profile->options, sizeof profile->options, options);
    options = &profile->options;
    profile->traces.max_count = options->max_traces ? options->max_traces : DEFAULT_MAX_TRACES;
    profile->traces.max_length =
        options->max_trace_length ? options->max_trace_length : DEFAULT_MAX_TRACE_LENGTH;
    *profile_out = profile;
    return 0;
}

void jitscope_profile_destroy(struct jitscope_profile *profile) {
    if (!profile)
        return;
    jitscope_snapshot_free(&profile->snapshot);
    jitscope_traces_free(&profile->traces);
    jitscope_roster_destroy(profile->idle_rosters);
    jitscope_strings_free(&profile->binary_ids);
    jitscope_strings_free(&profile->labels);
    jitscope_strings_free(&profile->maps);
    jitscope_layout_cache_free(&profile->layouts);
    jitscope_sums_free(&profile->store);
    free(profile);
}

unsigned jitscope_profile_flags(const struct jitscope_profile *profile) {
    return jitscope_traits_flags(&profile->traits);
}

void jitscope_profile_warn(const struct jitscope_profile *profile, const char *format, ...) {
    char *message;
    va_list arguments;
    if (!profile->options.on_message)
        return;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    profile->options.on_message(profile->options.context, JITSCOPE_PROFILE_WARNING, message);
    free(message);
}

int jitscope_profile_report(const struct jitscope_profile_options *options, int result,
                            const struct jitscope_error *error) {
    if (result < 0 && options->on_message)
        options->on_message(options->context, JITSCOPE_PROFILE_ERROR,
                            result == -ENOMEM ? "out of memory" : error->message);
    return result;
}
