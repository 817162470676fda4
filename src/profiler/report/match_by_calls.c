#include "profiler/report/match_by_calls.h"

#include "base/must.h"
#include "profiler/report/numbering.h"

struct links {
    struct jitscope_candidate *const *candidates;
    bool *is_wanted; /* for each group */
    struct jitscope_sole_owners owners;
    struct jitscope_table weights[JITSCOPE_SIDES]; /* by the same keys */
};

static bool is_undecided(const struct jitscope_candidate *candidate) {
    return candidate->verdict == JITSCOPE_OPEN || candidate->verdict == JITSCOPE_LIKELY;
}

/* NULL if no group has a choice to make. */
static bool *find_wanted(const struct jitscope_selection *const selections[JITSCOPE_SIDES],
                         struct jitscope_candidate *const candidates[JITSCOPE_SIDES]) {
    size_t most = selections[JITSCOPE_OLD]->recording->functions.count +
                  selections[JITSCOPE_NEW]->recording->functions.count;
    bool *in_old = jitscope_must_allocate(most + 1, sizeof *in_old), *in_both = NULL;
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        for (size_t i = 0; i < selections[side]->recording->functions.count; i++) {
            const struct jitscope_candidate *it = &candidates[side][i];
            if (!it->is_hot || !is_undecided(it))
                continue;
            in_old[it->group] |= side == JITSCOPE_OLD;
            if (side == JITSCOPE_NEW && in_old[it->group]) {
                in_both = in_both ? in_both : jitscope_must_allocate(most, sizeof *in_both);
                in_both[it->group] = true;
            }
        }
    free(in_old);
    return in_both;
}

/* A runtime's own functions and the kernel turn up under any function, by chance. */
static void add_link(struct links *links, enum jitscope_side side, const struct jitscope_frame *own,
                     const struct jitscope_frame *other, bool is_caller, uint64_t weight) {
    struct jitscope_candidate *candidate = &links->candidates[side][own->function];
    if (!links->is_wanted[candidate->group])
        return;
    const struct jitscope_candidate *witness = &links->candidates[side][other->function];
    if (witness->verdict != JITSCOPE_CERTAIN || other->owner != JITSCOPE_OWNER_PROGRAM ||
        witness->function->is_mark)
        return;
    size_t old =
        (size_t)((side == JITSCOPE_OLD ? witness : witness->partner) - links->candidates[JITSCOPE_OLD]);
    uint64_t key = jitscope_table_pair(candidate->group, (uint32_t)(2 * old + is_caller));
    jitscope_sole_owners_add(&links->owners, side, key, candidate);
    jitscope_add_to_total(&links->weights[side], key, JITSCOPE_MAX(weight, 1));
}

static void add_links(struct links *links, enum jitscope_side side,
                      const struct jitscope_selection *selection) {
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));) {
        const struct jitscope_frame *caller = NULL;
        for (uint32_t i = 0; i < sample->depth; i++) {
            struct jitscope_frames frames = jitscope_frames_at(selection->recording, sample->sites[i]);
            for (const struct jitscope_frame *frame = frames.items; frame < frames.items + frames.count;
                 caller = frame++) {
                if (!caller)
                    continue;
                add_link(links, side, frame, caller, true, jitscope_sample_weight(sample));
                add_link(links, side, caller, frame, false, jitscope_sample_weight(sample));
            }
        }
    }
}

static struct jitscope_sole_owners
find_suggestions(const struct links *links,
                 const struct jitscope_selection *const selections[JITSCOPE_SIDES]) {
    struct jitscope_sole_owners suggestions = {0};
    const struct jitscope_table *keys = &links->weights[JITSCOPE_OLD];
    for (size_t i = 0; i < keys->capacity; i++) {
        struct jitscope_candidate *ends[JITSCOPE_SIDES];
        bool is_firm = keys->entries[i].value;
        for (enum jitscope_side side = 0; is_firm && side < JITSCOPE_SIDES; side++) {
            uint64_t weight = jitscope_table_get(&links->weights[side], keys->entries[i].key);
            ends[side] = jitscope_sole_owner(&links->owners, side, keys->entries[i].key);
            is_firm = ends[side] && is_undecided(ends[side]) &&
                      jitscope_recording_samples(selections[side]->recording, weight) >= JITSCOPE_HOT_SAMPLES;
        }
        for (enum jitscope_side side = 0; is_firm && side < JITSCOPE_SIDES; side++)
            jitscope_sole_owners_add(&suggestions, side, (uintptr_t)ends[side],
                                     ends[jitscope_other_side(side)]);
    }
    return suggestions;
}

static void follow(const struct jitscope_sole_owners *suggestions) {
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        for (size_t i = 0; i < suggestions->sides[side].capacity; i++) {
            const struct jitscope_table_entry *entry = &suggestions->sides[side].entries[i];
            struct jitscope_candidate *candidate = (struct jitscope_candidate *)(uintptr_t)entry->key;
            if (entry->value && candidate->partner != jitscope_sole_owner(suggestions, side, entry->key))
                jitscope_candidate_unpair(candidate);
        }
    for (size_t i = 0; i < suggestions->sides[JITSCOPE_OLD].capacity; i++) {
        const struct jitscope_table_entry *entry = &suggestions->sides[JITSCOPE_OLD].entries[i];
        struct jitscope_candidate *old = (struct jitscope_candidate *)(uintptr_t)entry->key,
                                  *new = entry->value
                                             ? jitscope_sole_owner(suggestions, JITSCOPE_OLD, entry->key)
                                             : NULL;
        if (new &&jitscope_sole_owner(suggestions, JITSCOPE_NEW, (uintptr_t) new) == old) {
            jitscope_candidates_pair(old, new, JITSCOPE_CERTAIN);
            old->verdict = new->verdict = JITSCOPE_CERTAIN;
        }
    }
}

void jitscope_match_by_calls(const struct jitscope_selection *const selections[JITSCOPE_SIDES],
                             struct jitscope_candidate *const candidates[JITSCOPE_SIDES]) {
    struct links links = {.candidates = candidates, .is_wanted = find_wanted(selections, candidates)};
    if (!links.is_wanted)
        return;
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        add_links(&links, side, selections[side]);
    struct jitscope_sole_owners suggestions = find_suggestions(&links, selections);
    follow(&suggestions);
    jitscope_sole_owners_free(&suggestions);
    jitscope_sole_owners_free(&links.owners);
    jitscope_table_free(&links.weights[JITSCOPE_OLD]);
    jitscope_table_free(&links.weights[JITSCOPE_NEW]);
    free(links.is_wanted);
}
