#include "profiler/report/namesakes.h"

#include "base/must.h"

enum { SEVERAL_OWNERS = 1 };

void jitscope_candidates_pair(struct jitscope_candidate *a, struct jitscope_candidate *b,
                              enum jitscope_verdict verdict) {
    if (a->partner || b->partner)
        return;
    a->partner = b;
    b->partner = a;
    a->verdict = b->verdict = verdict;
}

void jitscope_candidate_unpair(struct jitscope_candidate *candidate) {
    struct jitscope_candidate *partner = candidate->partner;
    if (!partner)
        return;
    candidate->partner = partner->partner = NULL;
    candidate->verdict = partner->verdict = JITSCOPE_OPEN;
}

size_t jitscope_candidates_seek(struct jitscope_candidates all, uint64_t place) {
    size_t low = 0, high = all.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (jitscope_candidate_place(all.items[middle]) < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct jitscope_candidates jitscope_candidates_at(struct jitscope_candidates all, uint64_t place) {
    size_t first = jitscope_candidates_seek(all, place);
    return jitscope_candidates_part(
        all, first, place == UINT64_MAX ? all.count : jitscope_candidates_seek(all, place + 1));
}

bool jitscope_namesakes_are_plain(const struct jitscope_namesakes *group) {
    return group->sides[JITSCOPE_OLD].count == 1 && group->sides[JITSCOPE_NEW].count == 1 &&
           group->sides[JITSCOPE_OLD].items[0]->naming == JITSCOPE_NAMED;
}

static int compare_names(const struct jitscope_candidate *a, const struct jitscope_candidate *b) {
    return strverscmp(a->function->name, b->function->name);
}

static long direction_of(struct jitscope_candidates all) {
    long direction = 0;
    for (size_t i = 1; i < all.count; i++) {
        const char *before = strrchr(all.items[i - 1]->function->name, '$'),
                   *own = strrchr(all.items[i]->function->name, '$');
        if (before && own && all.items[i]->function->line != all.items[i - 1]->function->line)
            direction += JITSCOPE_COMPARE(strverscmp(own, before), 0);
    }
    return JITSCOPE_COMPARE(direction, 0);
}

bool jitscope_namesakes_count_apart(const struct jitscope_namesakes *group) {
    return direction_of(group->sides[JITSCOPE_OLD]) * direction_of(group->sides[JITSCOPE_NEW]) < 0;
}

/* Steps through two lists by name. Returns how the next two compare, and passes the earlier, or both. */
static int step(struct jitscope_candidates old, struct jitscope_candidates new, size_t *i, size_t *k) {
    int order = *i == old.count ? 1 : *k == new.count ? -1 : compare_names(old.items[*i], new.items[*k]);
    *i += order <= 0;
    *k += order >= 0;
    return order;
}

static bool repeats_a_name(struct jitscope_candidates all, size_t index) {
    return (index > 0 && compare_names(all.items[index - 1], all.items[index]) == 0) ||
           (index + 1 < all.count && compare_names(all.items[index], all.items[index + 1]) == 0);
}

void jitscope_candidates_pair_by_name(struct jitscope_candidates old, struct jitscope_candidates new,
                                      enum jitscope_verdict verdict) {
    for (size_t i = 0, k = 0; i < old.count && k < new.count;)
        if (step(old, new, &i, &k) == 0 && !repeats_a_name(old, i - 1) && !repeats_a_name(new, k - 1))
            jitscope_candidates_pair(old.items[i - 1], new.items[k - 1], verdict);
}

/* A renumbering leaves some name to one recording alone. */
static bool have_same_hot_names(struct jitscope_candidates old, struct jitscope_candidates new) {
    for (size_t i = 0, k = 0; i < old.count || k < new.count;) {
        int order = step(old, new, &i, &k);
        if ((order < 0 && old.items[i - 1]->is_hot) || (order > 0 && new.items[k - 1]->is_hot))
            return false;
    }
    return true;
}

static bool are_hot_and_distinct(struct jitscope_candidates all) {
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i]->is_hot || repeats_a_name(all, i))
            return false;
    return true;
}

void jitscope_candidates_pair_at_place(struct jitscope_candidates old, struct jitscope_candidates new,
                                       bool numbers_keep_order, enum jitscope_verdict verdict) {
    if (!old.count || !new.count)
        return;
    bool has_line = old.items[0]->function->line;
    if (old.items[0]->naming == JITSCOPE_NUMBERED)
        verdict = JITSCOPE_LIKELY;
    if (old.count == 1 && new.count == 1 && has_line) {
        jitscope_candidates_pair(old.items[0], new.items[0], verdict);
    } else if (numbers_keep_order && have_same_hot_names(old, new)) {
        jitscope_candidates_pair_by_name(old, new, verdict);
    } else if (numbers_keep_order && has_line && old.count == new.count &&are_hot_and_distinct(old) &&
               are_hot_and_distinct(new)) {
        for (size_t i = 0; i < old.count; i++)
            jitscope_candidates_pair(old.items[i], new.items[i], JITSCOPE_LIKELY);
    }
}

void jitscope_sole_owners_add(struct jitscope_sole_owners *owners, enum jitscope_side side, uint64_t key,
                              void *owner) {
    uint64_t known = jitscope_table_get(&owners->sides[side], key);
    if (known != (uintptr_t)owner)
        jitscope_must_succeed(
            jitscope_table_put(&owners->sides[side], key, known ? SEVERAL_OWNERS : (uintptr_t)owner));
}

void *jitscope_sole_owner(const struct jitscope_sole_owners *owners, enum jitscope_side side, uint64_t key) {
    void *owner = jitscope_table_get_pointer(&owners->sides[side], key);
    return (uintptr_t)owner == SEVERAL_OWNERS ? NULL : owner;
}

void jitscope_sole_owners_free(struct jitscope_sole_owners *owners) {
    jitscope_table_free(&owners->sides[JITSCOPE_OLD]);
    jitscope_table_free(&owners->sides[JITSCOPE_NEW]);
}
