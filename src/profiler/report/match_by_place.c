#include "profiler/report/match_by_place.h"

#include "base/must.h"

/* A shift is the difference of two places, which have the line in their high half. */
#define ONE_LINE ((uint64_t)1 << 32)

struct anchors {
    JITSCOPE_ARRAY(struct jitscope_candidate *) sides[JITSCOPE_SIDES];
    enum jitscope_file_change change;
};

static int compare_places(const void *left, const void *right) {
    return JITSCOPE_COMPARE(jitscope_candidate_place(*(struct jitscope_candidate *const *)left),
                            jitscope_candidate_place(*(struct jitscope_candidate *const *)right));
}

static int64_t lines_moved(const struct jitscope_candidate *old, const struct jitscope_candidate *new) {
    return (int64_t) new->function->line - old->function->line;
}

/* The linker lets a file have one function of a name. A JIT's names may leave out the class or the
 * parameters. */
static bool may_have_namesakes(const struct jitscope_candidate *candidate) {
    return candidate->function->kind == JITSCOPE_FUNCTION_JIT;
}

/* ---- Anchors ---- */

/* If the functions on both sides of one moved as far, but it did not, it may be a namesake. */
static bool is_stray(struct jitscope_candidate *const *olds, size_t count, size_t index,
                     enum jitscope_file_change change) {
    int64_t own = lines_moved(olds[index], olds[index]->partner);
    if (!may_have_namesakes(olds[index]) || change == JITSCOPE_FILE_SAME)
        return may_have_namesakes(olds[index]) && compare_places(&olds[index], &olds[index]->partner);
    int64_t before = index ? lines_moved(olds[index - 1], olds[index - 1]->partner) : 0;
    return own != before && index + 1 < count &&
           before == lines_moved(olds[index + 1], olds[index + 1]->partner);
}

/* The checksum is of the source as it was after the run, which the program may not have been built from. */
static bool was_built_from_other_text(struct jitscope_candidate *const *olds, size_t count) {
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        bool has_moved = lines_moved(olds[i], olds[i]->partner);
        if (has_moved && !may_have_namesakes(olds[i]))
            return true;
        moved = has_moved ? moved + 1 : 0;
    }
    return moved >= 2;
}

static bool has_moved_number(const struct jitscope_namesakes *group) {
    struct jitscope_sole_owners owners = {0};
    bool has_moved = false;
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        for (size_t i = 0;
             i < group->sides[side].count && group->sides[side].items[i]->naming == JITSCOPE_NUMBERED; i++) {
            struct jitscope_candidate *it = group->sides[side].items[i];
            jitscope_sole_owners_add(&owners, side, jitscope_hash_text(it->function->name), it);
        }
    const struct jitscope_table *names = &owners.sides[JITSCOPE_OLD];
    for (size_t i = 0; i < names->capacity; i++) {
        const struct jitscope_candidate *old =
                                            jitscope_sole_owner(&owners, JITSCOPE_OLD, names->entries[i].key),
                                        *new =
                                            jitscope_sole_owner(&owners, JITSCOPE_NEW, names->entries[i].key);
        has_moved |= old && new &&lines_moved(old, new);
    }
    jitscope_sole_owners_free(&owners);
    return has_moved;
}

static struct anchors find_anchors(const struct jitscope_file_pair *file,
                                   const struct jitscope_namesakes *groups, size_t count) {
    struct anchors anchors = {.change = file->change};
    JITSCOPE_ARRAY(struct jitscope_candidate *) olds = {0};
    for (const struct jitscope_namesakes *group = groups; group < groups + count; group++) {
        if (anchors.change == JITSCOPE_FILE_SAME && has_moved_number(group) &&
            !jitscope_namesakes_count_apart(group))
            anchors.change = JITSCOPE_FILE_EDITED;
        if (!jitscope_namesakes_are_plain(group))
            continue;
        struct jitscope_candidate *old = group->sides[JITSCOPE_OLD].items[0],
                                  *new = group->sides[JITSCOPE_NEW].items[0];
        jitscope_candidates_pair(old, new, JITSCOPE_CERTAIN);
        /* The code of a whole module is on its first line, whatever is put there. */
        if (old->function->line && new->function->line &&
            (old->function->line > 1 || new->function->line > 1))
            JITSCOPE_MUST_APPEND(&olds, old);
    }
    JITSCOPE_ARRAY_SORT(&olds, compare_places);
    if (anchors.change == JITSCOPE_FILE_SAME && was_built_from_other_text(olds.items, olds.count))
        anchors.change = JITSCOPE_FILE_EDITED;
    bool *strays = jitscope_must_allocate(olds.count + 1, sizeof *strays);
    for (size_t i = 0; i < olds.count; i++)
        strays[i] = is_stray(olds.items, olds.count, i, anchors.change);
    for (size_t i = 0; i < olds.count; i++) {
        if (strays[i]) {
            jitscope_candidate_unpair(olds.items[i]);
            continue;
        }
        JITSCOPE_MUST_APPEND(&anchors.sides[JITSCOPE_OLD], olds.items[i]);
        JITSCOPE_MUST_APPEND(&anchors.sides[JITSCOPE_NEW], olds.items[i]->partner);
    }
    JITSCOPE_ARRAY_SORT(&anchors.sides[JITSCOPE_NEW], compare_places);
    free(strays);
    free(olds.items);
    return anchors;
}

/* ---- Between two anchors ---- */

struct gap {
    struct jitscope_candidates old, new;
    const struct jitscope_candidate *before, *after; /* old anchors; NULL for the ends of the file */
    enum jitscope_file_change change;
    bool numbers_keep_order;
};

/* Columns move only on the anchor's own line. */
static uint64_t shift_beside(const struct jitscope_candidate *anchor, const struct jitscope_candidate *old) {
    if (!anchor)
        return 0;
    if (anchor->function->line == old->function->line)
        return jitscope_candidate_place(anchor->partner) - jitscope_candidate_place(anchor);
    return (uint64_t)lines_moved(anchor, anchor->partner) * ONE_LINE;
}

/* Whether every hot function has another at so far a place. */
static bool all_hot_meet(struct jitscope_candidates from, struct jitscope_candidates to, uint64_t shift) {
    for (size_t i = 0; i < from.count; i++)
        if (from.items[i]->is_hot &&
            !jitscope_candidates_at(to, jitscope_candidate_place(from.items[i]) + shift).count)
            return false;
    return true;
}

static bool fits(const struct gap *gap, uint64_t shift) {
    return all_hot_meet(gap->old, gap->new, shift) && all_hot_meet(gap->new, gap->old, -shift);
}

static void pair_shifted(const struct gap *gap, uint64_t shift, bool only_hot) {
    for (size_t i = 0; i < gap->old.count;) {
        uint64_t place = jitscope_candidate_place(gap->old.items[i]);
        struct jitscope_candidates here = jitscope_candidates_at(gap->old, place),
                                   there = jitscope_candidates_at(gap->new, place + shift);
        if (there.count && (!only_hot || here.count > 1 || (here.items[0]->is_hot && there.items[0]->is_hot)))
            jitscope_candidates_pair_at_place(here, there, gap->numbers_keep_order, JITSCOPE_LIKELY);
        i += here.count;
    }
}

static size_t next_hot(struct jitscope_candidates all, size_t index) {
    while (index < all.count && !all.items[index]->is_hot)
        index++;
    return index;
}

/* Whether the hot ones pair off in order, if lines were only added, or only removed, among them. */
static bool spread_evenly(const struct gap *gap, int64_t first, int64_t last, bool pairs) {
    size_t i = next_hot(gap->old, 0), k = next_hot(gap->new, 0);
    for (int64_t reached = first; i < gap->old.count && k < gap->new.count;
         i = next_hot(gap->old, i + 1), k = next_hot(gap->new, k + 1)) {
        int64_t moved = lines_moved(gap->old.items[i], gap->new.items[k]);
        if (moved < JITSCOPE_MIN(reached, last) || moved > JITSCOPE_MAX(reached, last) ||
            gap->old.items[i]->column != gap->new.items[k]->column ||
            jitscope_candidates_at(gap->old, jitscope_candidate_place(gap->old.items[i])).count > 1)
            return false;
        reached = moved;
        if (pairs)
            jitscope_candidates_pair(gap->old.items[i], gap->new.items[k], JITSCOPE_LIKELY);
    }
    return i == gap->old.count && k == gap->new.count;
}

static void mark_alone(struct jitscope_candidates all, bool also_hot) {
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i]->partner && (also_hot || !all.items[i]->is_hot))
            all.items[i]->verdict = JITSCOPE_ALONE;
}

static void match_gap(const struct gap *gap) {
    const struct jitscope_candidate *first = gap->old.items[0];
    uint64_t shift = shift_beside(gap->before, first);
    bool is_steady = gap->after && shift == shift_beside(gap->after, first) &&
                     shift == shift_beside(gap->before, gap->old.items[gap->old.count - 1]);
    bool seems_untouched = gap->change == JITSCOPE_FILE_UNCHECKED && shift == 0;
    if (is_steady || (seems_untouched && !gap->after && fits(gap, 0))) {
        /* An edit within a line moves no anchor. */
        if ((seems_untouched && !first->column) || fits(gap, shift)) {
            pair_shifted(gap, shift, false);
            mark_alone(gap->old, false);
            mark_alone(gap->new, false);
        }
        return;
    }
    size_t i = next_hot(gap->old, 0), k = next_hot(gap->new, 0);
    if (i == gap->old.count || k == gap->new.count)
        return;
    uint64_t together =
        jitscope_candidate_place(gap->new.items[k]) - jitscope_candidate_place(gap->old.items[i]);
    bool is_foreseen =
        together == shift || (gap->after && together == shift_beside(gap->after, gap->old.items[i]));
    bool are_several = next_hot(gap->old, i + 1) < gap->old.count;
    if ((is_foreseen || (!gap->after && are_several)) && fits(gap, together)) {
        pair_shifted(gap, together, true);
    } else if (gap->after) {
        int64_t from = gap->before ? lines_moved(gap->before, gap->before->partner) : 0;
        if (spread_evenly(gap, from, lines_moved(gap->after, gap->after->partner), false))
            spread_evenly(gap, from, lines_moved(gap->after, gap->after->partner), true);
    }
}

static struct jitscope_candidates between(struct jitscope_candidates all,
                                          const struct jitscope_candidate *before,
                                          const struct jitscope_candidate *after) {
    size_t first = jitscope_candidates_seek(all, before ? jitscope_candidate_place(before) : ONE_LINE);
    size_t end = after ? jitscope_candidates_seek(all, jitscope_candidate_place(after)) : all.count;
    return jitscope_candidates_part(all, first, JITSCOPE_MAX(first, end));
}

static size_t anchors_up_to(const struct anchors *anchors, enum jitscope_side side, uint64_t place) {
    struct jitscope_candidates all = {anchors->sides[side].items, anchors->sides[side].count};
    return place == UINT64_MAX ? all.count : jitscope_candidates_seek(all, place + 1);
}

static void match_gaps(const struct anchors *anchors, const struct jitscope_namesakes *group) {
    struct jitscope_candidates olds = group->sides[JITSCOPE_OLD], news = group->sides[JITSCOPE_NEW];
    size_t count = anchors->sides[JITSCOPE_OLD].count;
    struct gap gap = {.change = anchors->change,
                      .numbers_keep_order = !jitscope_namesakes_count_apart(group)};
    jitscope_candidates_pair_at_place(jitscope_candidates_at(olds, 0), jitscope_candidates_at(news, 0),
                                      gap.numbers_keep_order, JITSCOPE_LIKELY);
    for (size_t i = jitscope_candidates_seek(olds, ONE_LINE); i < olds.count;
         i += JITSCOPE_MAX(gap.old.count, 1)) {
        size_t index = anchors_up_to(anchors, JITSCOPE_OLD, jitscope_candidate_place(olds.items[i]));
        gap.before = index ? anchors->sides[JITSCOPE_OLD].items[index - 1] : NULL;
        gap.after = index < count ? anchors->sides[JITSCOPE_OLD].items[index] : NULL;
        gap.old = between(olds, gap.before, gap.after);
        const struct jitscope_candidate *before = gap.before ? gap.before->partner : NULL,
                                        *after = gap.after ? gap.after->partner : NULL;
        size_t next = before ? anchors_up_to(anchors, JITSCOPE_NEW, jitscope_candidate_place(before)) : 0;
        const struct jitscope_candidate *found =
            next < count ? anchors->sides[JITSCOPE_NEW].items[next] : NULL;
        bool are_neighbours = found && after ? compare_places(&found, &after) == 0 : found == after;
        gap.new = between(news, before, after);
        if (are_neighbours && gap.old.count)
            match_gap(&gap);
    }
}

/* ---- The same text ---- */

static void mark_unmet(struct jitscope_candidates from, struct jitscope_candidates to) {
    for (size_t i = 0; i < from.count; i++)
        if (!from.items[i]->partner && from.items[i]->function->line &&
            !jitscope_candidates_at(to, jitscope_candidate_place(from.items[i])).count)
            from.items[i]->verdict = JITSCOPE_ALONE;
}

static void match_unmoved(const struct jitscope_namesakes *group) {
    struct jitscope_candidates olds = group->sides[JITSCOPE_OLD], news = group->sides[JITSCOPE_NEW];
    bool numbers_keep_order = !jitscope_namesakes_count_apart(group);
    for (size_t i = 0; i < olds.count;) {
        uint64_t place = jitscope_candidate_place(olds.items[i]);
        struct jitscope_candidates here = jitscope_candidates_at(olds, place),
                                   there = jitscope_candidates_at(news, place);
        /* A template in a header is numbered after a lambda in another file. */
        if (may_have_namesakes(here.items[0]) && numbers_keep_order &&
            (here.count > 1 || there.count > 1 || !place))
            jitscope_candidates_pair_by_name(here, there, JITSCOPE_LIKELY);
        else
            jitscope_candidates_pair_at_place(here, there, numbers_keep_order, JITSCOPE_CERTAIN);
        i += here.count;
    }
    mark_unmet(olds, news);
    mark_unmet(news, olds);
}

void jitscope_match_by_place(const struct jitscope_file_pair *file, const struct jitscope_namesakes *groups,
                             size_t count) {
    struct anchors anchors = find_anchors(file, groups, count);
    for (const struct jitscope_namesakes *group = groups; group < groups + count; group++) {
        if (jitscope_namesakes_are_plain(group))
            continue;
        if (anchors.change == JITSCOPE_FILE_SAME)
            match_unmoved(group);
        else
            match_gaps(&anchors, group);
    }
    free(anchors.sides[JITSCOPE_OLD].items);
    free(anchors.sides[JITSCOPE_NEW].items);
}
