#include "profiler/resolve/generated_set.h"

#include <search.h>
#include <string.h>

#include "base/must.h"

enum { RECENT_COUNT = 1024 };

struct jitscope_generated_set {
    unsigned references;
    void *ranges; /* tsearch's tree of disjoint ranges */
    struct jitscope_table by_id;
    const struct jitscope_generated_range *recent[RECENT_COUNT]; /* spares most searches of the tree */
};

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right) {
    const struct jitscope_interval *a = left, *b = right;
    if (jitscope_interval_holds(*a, b->start) || jitscope_interval_holds(*b, a->start))
        return 0;
    return JITSCOPE_COMPARE(a->start, b->start);
}

static struct jitscope_generated *entry_at(const struct jitscope_generated_set *set, size_t slot) {
    return (void *)(uintptr_t)set->by_id.entries[slot].value;
}

struct jitscope_generated_set *jitscope_generated_set_share(struct jitscope_generated_set *set) {
    if (set)
        set->references++;
    return set;
}

static void leave_range(void *range) {
    (void)range;
}

void jitscope_generated_set_release(struct jitscope_generated_set *set) {
    if (!set || --set->references > 0)
        return;
    tdestroy(set->ranges, leave_range);
    for (size_t slot = 0; slot < set->by_id.capacity; slot++)
        jitscope_generated_release(entry_at(set, slot));
    jitscope_table_free(&set->by_id);
    free(set);
}

static void insert(struct jitscope_generated_set *set, struct jitscope_generated *code) {
    code->references++;
    jitscope_must_succeed(jitscope_table_put(&set->by_id, code->id, (uintptr_t)code));
    for (size_t i = 0; i < code->range_count; i++)
        jitscope_must_have(tsearch(&code->ranges[i], &set->ranges, compare_ranges));
}

static void make_private(struct jitscope_generated_set **set) {
    struct jitscope_generated_set *shared = *set;
    if (shared && shared->references == 1)
        return;
    *set = jitscope_must_allocate(1, sizeof **set);
    (*set)->references = 1;
    for (size_t slot = 0; shared && slot < shared->by_id.capacity; slot++)
        if (entry_at(shared, slot))
            insert(*set, entry_at(shared, slot));
    jitscope_generated_set_release(shared);
}

struct jitscope_generated *jitscope_generated_set_get(const struct jitscope_generated_set *set, uint64_t id) {
    return set ? jitscope_table_get_pointer(&set->by_id, id) : NULL;
}

static const struct jitscope_generated_range *search(const struct jitscope_generated_set *set,
                                                     struct jitscope_interval span) {
    const struct jitscope_generated_range *const *found =
        set ? tfind(&span, &set->ranges, compare_ranges) : NULL;
    return found ? *found : NULL;
}

struct jitscope_generated *jitscope_generated_set_overlap(const struct jitscope_generated_set *set,
                                                          struct jitscope_interval span) {
    const struct jitscope_generated_range *range = search(set, span);
    return range ? range->owner : NULL;
}

struct jitscope_generated *jitscope_generated_set_find(struct jitscope_generated_set *set, uint64_t address) {
    if (!set)
        return NULL;
    const struct jitscope_generated_range **recent = &set->recent[jitscope_hash_u64(address) % RECENT_COUNT];
    if (!*recent || !jitscope_interval_holds((*recent)->span, address)) {
        const struct jitscope_generated_range *range = search(set, (struct jitscope_interval){address, 1});
        if (!range)
            return NULL;
        range->owner->was_found = true;
        *recent = range;
    }
    return (*recent)->owner;
}

void jitscope_generated_set_remove(struct jitscope_generated_set **set, uint64_t id) {
    struct jitscope_generated *code = jitscope_generated_set_get(*set, id);
    if (!code)
        return;
    make_private(set);
    /* Only the code's own ranges can overlap these, so each deletion takes one of its own, and all of them
     * go. */
    for (size_t i = 0; i < code->range_count; i++)
        tdelete(&code->ranges[i], &(*set)->ranges, compare_ranges);
    if (code->was_found)
        memset((*set)->recent, 0, sizeof(*set)->recent);
    jitscope_table_remove(&(*set)->by_id, id);
    jitscope_generated_release(code);
}

void jitscope_generated_set_add(struct jitscope_generated_set **set, struct jitscope_generated *code) {
    jitscope_generated_set_remove(set, code->id);
    for (size_t i = 0; i < code->range_count; i++)
        for (struct jitscope_generated *old;
             (old = jitscope_generated_set_overlap(*set, code->ranges[i].span));)
            jitscope_generated_set_remove(set, old->id);
    make_private(set);
    insert(*set, code);
}
