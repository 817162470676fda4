#include "pgo/profile/input.h"

#include <errno.h>

int jitscope_input_admit(struct jitscope_profile_input *input, const struct jitscope_traits *traits) {
    struct jitscope_profile *profile = input->profile;
    pthread_mutex_lock(&profile->lock);
    const char *label = input->origin.label = jitscope_strings_intern(&profile->labels, input->label);
    int result = label
                     ? jitscope_traits_combine(&profile->traits, traits, profile->first_label, &input->error)
                     : -ENOMEM;
    if (result == 0) {
        profile->snapshot.current = false;
        if (traits->has_records && !profile->first_label)
            profile->first_label = label;
    }
    pthread_mutex_unlock(&profile->lock);
    return result;
}

int jitscope_input_add_draft(struct jitscope_profile_input *input, const struct jitscope_profrecord *draft,
                             uint64_t likely_name_hash) {
    struct jitscope_hashed_name name = {draft->record.name, draft->name_size, likely_name_hash};
    input->origin.position++;
    return jitscope_sums_add_record(&input->profile->store, name, &draft->record, input->weight,
                                    input->origin);
}

int jitscope_input_add_binary_ids(struct jitscope_profile_input *input, struct jitscope_reader ids) {
    int result = 0;
    pthread_mutex_lock(&input->profile->lock);
    for (struct jitscope_reader id; result == 0 && jitscope_profids_next(&ids, &id);)
        result = jitscope_strings_add(&input->profile->binary_ids, id.data, id.size) ? 0 : -ENOMEM;
    pthread_mutex_unlock(&input->profile->lock);
    return result;
}

int jitscope_input_add_trace(struct jitscope_profile_input *input, struct jitscope_proftrace trace) {
    trace.weight = jitscope_saturating_multiply(trace.weight, input->weight);
    pthread_mutex_lock(&input->profile->lock);
    int result = jitscope_traces_offer(&input->profile->traces, trace);
    pthread_mutex_unlock(&input->profile->lock);
    return result;
}

void jitscope_input_count_traces(struct jitscope_profile_input *input, uint64_t seen) {
    if (!input->profile->traces.max_length)
        return;
    pthread_mutex_lock(&input->profile->lock);
    input->profile->traces.seen = jitscope_saturating_add(input->profile->traces.seen, seen);
    pthread_mutex_unlock(&input->profile->lock);
}
