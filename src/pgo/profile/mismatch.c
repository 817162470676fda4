/* Records that share a name and a hash but not a shape. Their counters cannot be told to mean the same, so
 * the shape that most inputs have is kept. Value sites may differ on their own, as when only some builds
 * recorded them: then counters are added, and each kind is kept from the records with the most sites. */
#include "pgo/profile/mismatch.h"

#include <errno.h>

#include "pgo/profile/log.h"

enum { SHAPES_NAMED = 4 };

static int by_preference(const void *left, const void *right) {
    const struct jitscope_function_sum *a = *(struct jitscope_function_sum *const *)left;
    const struct jitscope_function_sum *b = *(struct jitscope_function_sum *const *)right;
    if (a->pseudo != b->pseudo)
        return JITSCOPE_COMPARE(a->pseudo, b->pseudo);
    if (a->merges != b->merges)
        return JITSCOPE_COMPARE(b->merges, a->merges);
    if (a->record.counter_count != b->record.counter_count)
        return JITSCOPE_COMPARE(b->record.counter_count, a->record.counter_count);
    return JITSCOPE_COMPARE(b->record.bitmap_size, a->record.bitmap_size);
}

/* Returns LLVM's words for how the counters differ, or NULL. */
static const char *counter_conflict(const struct jitscope_function_sum *a,
                                    const struct jitscope_function_sum *b) {
    if (a->record.counter_count != b->record.counter_count || a->pseudo != b->pseudo)
        return "function basic block count change detected (counter mismatch)";
    if (a->record.bitmap_size != b->record.bitmap_size)
        return "function bitmap size change detected (bitmap size mismatch)";
    return NULL;
}

static void describe(struct jitscope_buffer *text, const struct jitscope_function_sum *variant) {
    static const char *const kinds[] = {"call", "memop", "vtable"};
    const struct jitscope_profile_record *record = &variant->record;
    jitscope_buffer_printf(text, "%zu %scounters", record->counter_count, variant->pseudo ? "pseudo " : "");
    if (record->bitmap_size)
        jitscope_buffer_printf(text, ", %zu bitmap bytes", record->bitmap_size);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        if (record->kinds[kind].site_count)
            jitscope_buffer_printf(text, ", %zu %s sites", record->kinds[kind].site_count, kinds[kind]);
    jitscope_buffer_printf(text, " in %s", variant->origin);
    if (variant->merges > 1)
        jitscope_buffer_printf(text, " and %" PRIu64 " more", variant->merges - 1);
}

static void report(const struct jitscope_profile *profile, struct jitscope_function_sum **variants,
                   size_t count, const char *conflict, const char *outcome) {
    struct jitscope_buffer text = {0};
    bool reported = true;
    for (size_t i = 0; i < count; i++) {
        reported &= variants[i]->reported;
        variants[i]->reported = true;
        if (i < SHAPES_NAMED) {
            describe(&text, variants[i]);
            jitscope_buffer_printf(&text, "; ");
        }
    }
    if (count > SHAPES_NAMED)
        jitscope_buffer_printf(&text, "%zu other shapes; ", count - SHAPES_NAMED);
    if (!reported && !text.failed)
        jitscope_profile_warn(profile, "%s: %s: %s: %s%s", variants[count - 1]->origin,
                              variants[0]->name->text, conflict, (const char *)text.data, outcome);
    jitscope_buffer_free(&text);
}

static int absorb(struct jitscope_function_sum *sum, struct jitscope_function_sum *variant,
                  struct jitscope_arena *arena, bool *dropped_sites) {
    sum->merges += variant->merges;
    sum->saturated |= variant->saturated;
    jitscope_function_sum_add_counts(sum, variant->counters, variant->record.bitmap, 1);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        size_t site_count = variant->record.kinds[kind].site_count;
        bool fits = site_count == sum->record.kinds[kind].site_count;
        *dropped_sites |= site_count && !fits;
        if (fits && variant->sites &&
            jitscope_function_sum_absorb_sites(sum, kind, jitscope_function_sum_sites(variant, kind, arena),
                                               arena) < 0)
            return -ENOMEM;
    }
    return 0;
}

struct jitscope_function_sum *jitscope_mismatch_resolve(struct jitscope_profile *profile,
                                                        struct jitscope_function_sum **variants,
                                                        size_t count) {
    qsort(variants, count, sizeof *variants, by_preference);
    const struct jitscope_function_sum *winner = variants[0];
    struct jitscope_profile_record shape = winner->record;
    const char *conflict = NULL;
    for (size_t i = 1; i < count; i++) {
        const char *difference = counter_conflict(winner, variants[i]);
        conflict = conflict ? conflict : difference;
        for (unsigned kind = 0; !difference && kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
            shape.kinds[kind].site_count =
                JITSCOPE_MAX(shape.kinds[kind].site_count, variants[i]->record.kinds[kind].site_count);
    }
    struct jitscope_arena *arena = &profile->snapshot.arena;
    struct jitscope_function_sum *sum = jitscope_function_sum_create(winner->name, &shape, arena);
    if (!sum)
        return NULL;
    sum->pseudo = winner->pseudo;
    sum->origin = winner->origin;
    sum->position = winner->position;
    bool dropped_sites = false;
    for (size_t i = 0; i < count; i++)
        if (!counter_conflict(winner, variants[i]) && absorb(sum, variants[i], arena, &dropped_sites) < 0)
            return NULL;
    if (conflict)
        report(profile, variants, count, conflict, "the first of these is kept");
    else if (dropped_sites)
        report(profile, variants, count, "function value site count change detected (counter mismatch)",
               "all counters are added, and the values of the most sites are kept");
    return sum;
}
