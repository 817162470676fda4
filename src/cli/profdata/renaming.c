#include "cli/profdata/renaming.h"

#include <errno.h>

#include "base/must.h"
#include "pgo/profile/input.h"
#include "pgo/profile/output.h"
#include "pgo/profile/snapshot.h"

struct renaming {
    const struct jitscope_remapping *remapping;
    struct jitscope_table new_names; /* by the hash of the old, since a profile may hold no more of a name */
    struct jitscope_profile *source;
    struct jitscope_profile_input input;
    struct jitscope_profrecord draft;
};

/* Returns the hash of the new name, which the target then knows if the source knew the old. */
static uint64_t carry_name(struct renaming *renaming, uint64_t hash, bool is_vtable) {
    const char *name = jitscope_table_get_pointer(&renaming->new_names, hash);
    bool is_renamed = name;
    if (!name && !(name = jitscope_profile_name_of(renaming->source, hash)))
        return hash;
    struct jitscope_hashed_name hashed = {name, strlen(name),
                                          is_renamed ? jitscope_profile_name_hash(name) : hash};
    jitscope_must_succeed(jitscope_sums_note_name(&renaming->input.profile->store, &hashed, is_vtable));
    return hashed.hash;
}

static void draft_site(struct renaming *renaming, unsigned kind, const struct jitscope_profile_site *site) {
    jitscope_profrecord_add_site(&renaming->draft, kind, site->value_count);
    for (size_t i = 0; i < site->value_count; i++) {
        struct jitscope_profile_value value = site->values[i];
        if (kind != JITSCOPE_PROFILE_MEMOP_SIZES)
            value.value = carry_name(renaming, value.value, false);
        jitscope_buffer_bytes(&renaming->draft.values[kind], &value, sizeof value);
    }
}

static void copy_record(struct renaming *renaming, const struct jitscope_profile_record *record) {
    const struct jitscope_function_sum *sum = jitscope_function_sum_of(record);
    const struct jitscope_string *new_name =
        jitscope_remapping_find(renaming->remapping, record->name, sum->name->size);
    struct jitscope_profrecord *draft = &renaming->draft;
    jitscope_profrecord_clear(draft);
    draft->record.name = new_name ? new_name->text : record->name;
    draft->name_size = new_name ? new_name->size : sum->name->size;
    draft->record.hash = record->hash;
    jitscope_buffer_bytes(&draft->counters, record->counters, record->counter_count * sizeof(uint64_t));
    jitscope_buffer_bytes(&draft->bitmap, record->bitmap, record->bitmap_size);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        for (size_t i = 0; i < record->kinds[kind].site_count; i++)
            draft_site(renaming, kind, &record->kinds[kind].sites[i]);
    jitscope_must_succeed(jitscope_profrecord_finish(draft));
    renaming->input.origin.label =
        jitscope_must_have(jitscope_strings_intern(&renaming->input.profile->labels, sum->origin));
    jitscope_must_succeed(jitscope_input_add_draft(&renaming->input, draft, 0));
}

static void copy_trace(struct renaming *renaming, struct jitscope_proftrace trace) {
    uint64_t *hashes = jitscope_must_allocate(trace.length, sizeof *hashes);
    for (size_t i = 0; i < trace.length; i++)
        hashes[i] = carry_name(renaming, ((const uint64_t *)trace.name_hashes)[i], false);
    trace.name_hashes = hashes;
    jitscope_must_succeed(jitscope_input_add_trace(&renaming->input, trace));
    free(hashes);
}

void jitscope_renaming_copy(const struct jitscope_remapping *remapping, struct jitscope_profile *source,
                            struct jitscope_profile *target) {
    struct renaming renaming = {remapping, .source = source, .input = {.profile = target, .weight = 1}};
    for (size_t i = 0; i < remapping->new_names.count; i++)
        jitscope_must_succeed(jitscope_table_put(
            &renaming.new_names, jitscope_profile_name_hash(remapping->old_names.list.items[i].text),
            (uintptr_t)remapping->new_names.items[i].text));
    jitscope_must_succeed(jitscope_snapshot_take(source));
    target->traits = source->traits;
    for (size_t i = 0; i < source->snapshot.records.count; i++)
        copy_record(&renaming, source->snapshot.records.items[i]);
    for (size_t i = 0; i < source->snapshot.vtable_names.count; i++)
        carry_name(&renaming, source->snapshot.vtable_names.items[i]->hash, true);
    for (size_t i = 0; i < source->traces.kept.count; i++)
        copy_trace(&renaming, source->traces.kept.items[i]);
    target->traces.seen = source->traces.seen;
    for (size_t i = 0; i < source->binary_ids.list.count; i++) {
        const struct jitscope_string *id = &source->binary_ids.list.items[i];
        jitscope_must_have_number(jitscope_strings_add(&target->binary_ids, id->text, id->size));
    }
    jitscope_profrecord_free(&renaming.draft);
    jitscope_table_free(&renaming.new_names);
}
