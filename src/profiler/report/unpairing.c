#include "profiler/report/unpairing.h"

#include "base/must.h"

static bool has_partners_size(const struct jitscope_candidate *candidate) {
    return candidate->partner && candidate->partner->bytecode_size == candidate->bytecode_size;
}

/* A function may have grown, but not likely to the very size of another that is unaccounted for. */
static void doubt_sizes(const struct jitscope_namesakes *group) {
    struct jitscope_sole_owners spare = {0};
    for (int is_listed = 0; is_listed < 2; is_listed++)
        for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
            for (size_t i = 0; i < group->sides[side].count; i++) {
                struct jitscope_candidate *it = group->sides[side].items[i];
                if (!it->bytecode_size || it->verdict == JITSCOPE_CERTAIN || has_partners_size(it))
                    continue;
                if (!is_listed)
                    jitscope_sole_owners_add(&spare, side, it->bytecode_size, it);
                else if (it->partner && it->partner->bytecode_size &&
                         jitscope_table_get(&spare.sides[jitscope_other_side(side)], it->bytecode_size))
                    jitscope_candidate_unpair(it);
            }
    jitscope_sole_owners_free(&spare);
}

/* An edit that leaves the size of a file as it was may have only swapped two functions. */
static void doubt_order(const struct jitscope_grouped *grouped, const struct jitscope_namesakes *group) {
    struct jitscope_candidates olds = group->sides[JITSCOPE_OLD];
    const struct jitscope_file_pair *file =
        olds.count > 1 ? &grouped->files.items[olds.items[0]->file] : NULL;
    if (!file || file->change != JITSCOPE_FILE_EDITED || jitscope_file_pair_is_mapped(file) ||
        file->stamps[JITSCOPE_OLD]->size != file->stamps[JITSCOPE_NEW]->size)
        return;
    struct jitscope_sole_owners sizes = {0};
    size_t likely = 0;
    for (size_t i = 0; i < olds.count; i++) {
        jitscope_sole_owners_add(&sizes, JITSCOPE_OLD, olds.items[i]->bytecode_size, olds.items[i]);
        likely += olds.items[i]->verdict == JITSCOPE_LIKELY;
    }
    for (size_t i = 0; likely > 1 && i < olds.count; i++) {
        struct jitscope_candidate *it = olds.items[i];
        if (it->verdict == JITSCOPE_LIKELY && !(it->bytecode_size && has_partners_size(it) &&
                                                jitscope_sole_owner(&sizes, JITSCOPE_OLD, it->bytecode_size)))
            jitscope_candidate_unpair(it);
    }
    jitscope_sole_owners_free(&sizes);
}

static uint64_t key_of_place(const struct jitscope_candidate *candidate) {
    return jitscope_hash_u64(jitscope_candidate_place(candidate)) ^ candidate->file;
}

/* A name that a runtime infers may pass to a neighbour, which leaves a function of another name in its place.
 */
static void doubt_names(const struct jitscope_grouped *grouped, enum jitscope_side side) {
    enum jitscope_side other = jitscope_other_side(side);
    struct jitscope_table unpaired = {0};
    for (size_t i = 0; i < grouped->groups.count; i++)
        for (size_t k = 0; k < grouped->groups.items[i].sides[other].count; k++) {
            const struct jitscope_candidate *it = grouped->groups.items[i].sides[other].items[k];
            const struct jitscope_file_pair *file = &grouped->files.items[it->file];
            if (it->verdict == JITSCOPE_OPEN && it->column && it->is_hot &&
                file->change != JITSCOPE_FILE_SAME && !jitscope_file_pair_is_mapped(file))
                jitscope_must_succeed(jitscope_table_put(&unpaired, key_of_place(it), (uintptr_t)it));
        }
    for (size_t i = 0; unpaired.count && i < grouped->recordings[side]->functions.count; i++) {
        struct jitscope_candidate *it = &grouped->candidates[side][i];
        const struct jitscope_candidate *heir = jitscope_table_get_pointer(&unpaired, key_of_place(it));
        if (!heir || !it->partner || it->group == heir->group)
            continue;
        it->group = it->partner->group = heir->group;
        jitscope_candidate_unpair(it);
    }
    jitscope_table_free(&unpaired);
}

void jitscope_unpair_by_size(const struct jitscope_grouped *grouped) {
    for (size_t i = 0; i < grouped->groups.count; i++)
        doubt_sizes(&grouped->groups.items[i]);
}

void jitscope_unpair_unconfirmed(const struct jitscope_grouped *grouped) {
    for (size_t i = 0; i < grouped->groups.count; i++)
        doubt_order(grouped, &grouped->groups.items[i]);
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        doubt_names(grouped, side);
}
