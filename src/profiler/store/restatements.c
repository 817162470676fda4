/* Intel's and OProfile's interfaces describe a function bit by bit, so their collectors report it again each
 * time that they learn more. A late report through libjitscope that takes the place of one with the same
 * name, entry point and size restates it: it is the same compilation, and holds from the earlier one's time.
 */
#include "profiler/store/loader.h"

static struct jitscope_placement *ranges_of(const struct jitscope_loader *loader,
                                            const struct jitscope_description *code) {
    return &loader->map.placements.items[code->first_range];
}

static bool restates(const struct jitscope_loader *loader, const struct jitscope_description *code,
                     const struct jitscope_description *earlier) {
    const struct jitscope_placement *now = ranges_of(loader, code), *before = ranges_of(loader, earlier);
    if (!(code->flags & JITSCOPE_CODE_IS_LATE) || code->name != earlier->name ||
        code->range_count < earlier->range_count || now->space != before->space ||
        before->until != JITSCOPE_MAX(now->from, 0))
        return false;
    for (uint32_t i = 0; i < earlier->range_count; i++)
        if (now[i].start != before[i].start || now[i].size != before[i].size)
            return false;
    return true;
}

static void take_over(const struct jitscope_loader *loader, const struct jitscope_description *code,
                      struct jitscope_description *earlier) {
    struct jitscope_placement *now = ranges_of(loader, code), *before = ranges_of(loader, earlier);
    for (uint32_t i = 0; i < earlier->range_count; i++) {
        now[i].earliest = before[i].earliest;
        now[i].from = before[i].from;
        now[i].late = before[i].late;
        before[i].superseded = true;
    }
    earlier->superseded = true;
}

void jitscope_loader_merge_restatements(struct jitscope_loader *loader) {
    struct jitscope_table latest = {0}; /* by space and entry point */
    for (size_t i = 0; i < loader->descriptions.count; i++) {
        struct jitscope_description *code = &loader->descriptions.items[i];
        if (code->route != JITSCOPE_ROUTE_LIBRARY || code->range_count == 0)
            continue;
        const struct jitscope_placement *entry = ranges_of(loader, code);
        uint64_t key = jitscope_hash_u64(entry->space) ^ entry->start;
        struct jitscope_description *earlier = jitscope_table_get_pointer(&latest, key);
        if (earlier && restates(loader, code, earlier))
            take_over(loader, code, earlier);
        jitscope_must_succeed(jitscope_table_put(&latest, key, (uintptr_t)code));
    }
    jitscope_table_free(&latest);
}
