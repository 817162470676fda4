#include "profiler/report/matching.h"

#include "base/must.h"
#include "profiler/report/grouping.h"
#include "profiler/report/match_by_calls.h"
#include "profiler/report/match_by_place.h"
#include "profiler/report/match_by_text.h"
#include "profiler/report/numbering.h"
#include "profiler/report/unpairing.h"

/* ---- Within a file ---- */

/* The code of a whole script starts at its first character, whatever is put there. */
static void take_off_scripts(struct jitscope_namesakes *group) {
    struct jitscope_candidate *scripts[JITSCOPE_SIDES] = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        struct jitscope_candidates *all = &group->sides[side];
        if (all->items[0]->naming == JITSCOPE_ANONYMOUS &&
            jitscope_candidate_place(all->items[0]) == jitscope_table_pair(1, 1)) {
            scripts[side] = all->items[0];
            scripts[side]->verdict = JITSCOPE_ALONE;
            *all = jitscope_candidates_part(*all, 1, all->count);
        }
    }
    if (scripts[JITSCOPE_OLD] && scripts[JITSCOPE_NEW])
        jitscope_candidates_pair(scripts[JITSCOPE_OLD], scripts[JITSCOPE_NEW], JITSCOPE_CERTAIN);
}

/* A name that each recording has once is enough, unless the text shows a namesake that was not recorded. */
static void match_plain(const struct jitscope_file_pair *file, const struct jitscope_namesakes *group) {
    struct jitscope_candidate *old = group->sides[JITSCOPE_OLD].items[0],
                              *new = group->sides[JITSCOPE_NEW].items[0];
    if (old->function->kind == JITSCOPE_FUNCTION_JIT && (old->function->line > 1 || new->function->line > 1))
        jitscope_match_by_text(file, group);
    if (old->verdict != JITSCOPE_ALONE && new->verdict != JITSCOPE_ALONE) {
        jitscope_candidates_pair(old, new, JITSCOPE_CERTAIN);
        old->verdict = new->verdict = JITSCOPE_CERTAIN;
    } else if (old->verdict != new->verdict) {
        old->verdict = new->verdict = JITSCOPE_OPEN;
    }
}

/* Whether functions kept their lines though their text moved, as when the program was not built again. */
static bool has_other_text(const struct jitscope_file_pair *file, const struct jitscope_namesakes *groups,
                           size_t count) {
    size_t stayed = 0, followed = 0;
    for (const struct jitscope_namesakes *group = groups; group < groups + count; group++) {
        if (!jitscope_namesakes_are_plain(group))
            continue;
        uint32_t old = group->sides[JITSCOPE_OLD].items[0]->function->line,
                 new = group->sides[JITSCOPE_NEW].items[0]->function->line;
        const struct jitscope_line_row *olds = file->map.rows[JITSCOPE_OLD].items,
                                       *news = file->map.rows[JITSCOPE_NEW].items;
        uint32_t image = olds[jitscope_line_map_row(&file->map, JITSCOPE_OLD, old)].image,
                 row = jitscope_line_map_row(&file->map, JITSCOPE_NEW, new);
        if (old <= 1 || image == JITSCOPE_NONE)
            continue;
        followed += old != new &&image == row;
        stayed += old == new &&image != row && !news[row].is_foreign;
    }
    return stayed > followed;
}

static void match_file(const struct jitscope_file_pair *file, struct jitscope_namesakes *groups,
                       size_t count) {
    if (file->is_doubtful)
        return;
    for (size_t i = 0; i < count; i++)
        take_off_scripts(&groups[i]);
    if (!jitscope_file_pair_is_mapped(file) || has_other_text(file, groups, count)) {
        jitscope_match_by_place(file, groups, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        (jitscope_namesakes_are_plain(&groups[i]) ? match_plain : jitscope_match_by_text)(file, &groups[i]);
}

static void match_files(const struct jitscope_grouped *grouped) {
    struct jitscope_namesakes *groups = grouped->groups.items;
    for (size_t first = 0, end = 0; first < grouped->groups.count; first = end) {
        uint32_t file = groups[first].sides[JITSCOPE_OLD].items[0]->file;
        while (end < grouped->groups.count && groups[end].sides[JITSCOPE_OLD].items[0]->file == file)
            end++;
        match_file(&grouped->files.items[file], groups + first, end - first);
    }
}

/* ---- Across files ---- */

static bool is_in_both(const struct jitscope_file_pair *file) {
    return file->names[JITSCOPE_OLD] && file->names[JITSCOPE_NEW] && !file->is_doubtful;
}

/* Whether the other version of its file is known to have it too. */
static bool has_stayed(const struct jitscope_file_pair *file, enum jitscope_side side,
                       const struct jitscope_candidate *candidate) {
    if (!jitscope_file_pair_is_mapped(file))
        return file->change == JITSCOPE_FILE_SAME;
    uint32_t row = jitscope_line_map_row(&file->map, side, candidate->function->line);
    return file->map.rows[side].items[row].is_unique[JITSCOPE_NEARBY];
}

static void match_moved(const struct jitscope_grouped *grouped, struct jitscope_candidate *old,
                        struct jitscope_candidate *new) {
    const struct jitscope_file_pair *from = &grouped->files.items[old->file],
                                    *to = &grouped->files.items[new->file];
    bool lacks_lines = !*old->function->file || !*new->function->file;
    bool is_one_binary = old->build_id && new->build_id &&strcmp(old->build_id, new->build_id) == 0;
    if (from == to || (!lacks_lines && (is_one_binary || has_stayed(from, JITSCOPE_OLD, old) ||
                                        has_stayed(to, JITSCOPE_NEW, new))))
        return;
    bool has_left = is_in_both(from) && (from->change == JITSCOPE_FILE_EDITED || !is_in_both(to));
    if (lacks_lines || has_left || (is_in_both(to) && to->change == JITSCOPE_FILE_EDITED))
        jitscope_candidates_pair(old, new, JITSCOPE_CERTAIN);
    else
        new->group = old->group;
}

/* For a name that each recording has just once. */
static void match_across_files(const struct jitscope_grouped *grouped) {
    struct jitscope_sole_owners owners = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        for (size_t i = 0; i < grouped->recordings[side]->functions.count; i++)
            jitscope_sole_owners_add(&owners, side, (uintptr_t)grouped->candidates[side][i].stem,
                                     &grouped->candidates[side][i]);
    for (size_t i = 0; i < grouped->recordings[JITSCOPE_OLD]->functions.count; i++) {
        struct jitscope_candidate *old = &grouped->candidates[JITSCOPE_OLD][i],
                                  *new = jitscope_sole_owner(&owners, JITSCOPE_NEW, (uintptr_t)old->stem);
        if (new && !old->partner && !new->partner &&
            old->naming == JITSCOPE_NAMED &&jitscope_sole_owner(&owners, JITSCOPE_OLD, (uintptr_t)old->stem))
            match_moved(grouped, old, new);
    }
    jitscope_sole_owners_free(&owners);
}

/* ---- The result ---- */

/* To be paired with a function that has no samples would change nothing. */
static bool is_in_question(const struct jitscope_candidate *candidate) {
    return candidate->verdict == JITSCOPE_OPEN && candidate->has_samples;
}

static void give_matches(const struct jitscope_grouped *grouped,
                         struct jitscope_match *matches_out[JITSCOPE_SIDES]) {
    bool(*has_questions)[JITSCOPE_SIDES] =
        jitscope_must_allocate(grouped->group_count + 1, sizeof *has_questions);
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        for (size_t i = 0; i < grouped->recordings[side]->functions.count; i++)
            has_questions[grouped->candidates[side][i].group][side] |=
                is_in_question(&grouped->candidates[side][i]);
    struct jitscope_table doubts = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        size_t count = grouped->recordings[side]->functions.count;
        enum jitscope_side other = jitscope_other_side(side);
        matches_out[side] = jitscope_must_allocate(count + 1, sizeof(struct jitscope_match));
        for (size_t i = 0; i < count; i++) {
            const struct jitscope_candidate *it = &grouped->candidates[side][i];
            bool is_unsure = is_in_question(it) && has_questions[it->group][other];
            matches_out[side][i] = (struct jitscope_match){
                it->partner ? (uint32_t)(it->partner - grouped->candidates[other]) : JITSCOPE_NONE,
                is_unsure ? jitscope_number_of(&doubts, it->group) - 1 : JITSCOPE_NONE};
        }
    }
    jitscope_table_free(&doubts);
    free(has_questions);
}

void jitscope_match(const struct jitscope_selection *const selections[JITSCOPE_SIDES],
                    struct jitscope_row *const rows[JITSCOPE_SIDES],
                    struct jitscope_match *matches_out[JITSCOPE_SIDES]) {
    struct jitscope_grouped grouped = jitscope_grouped_make(selections, rows);
    match_files(&grouped);
    match_across_files(&grouped);
    jitscope_unpair_by_size(&grouped);
    jitscope_match_by_calls(selections, grouped.candidates);
    jitscope_unpair_unconfirmed(&grouped);
    give_matches(&grouped, matches_out);
    jitscope_grouped_free(&grouped);
}
