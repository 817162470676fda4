#include "cli/profdata/order/layout.h"

#include "base/must.h"
#include "base/table.h"
#include "cli/profdata/order/split.h"

/* The urgency of a trace's last function. A fault at the end of a run is still a fault. */
#define LEAST_URGENCY 0.1

/* A group this small is a fraction of a page, and about so many functions before a group share one with it.
 */
enum { LARGEST_UNSPLIT = 6, NEIGHBOURS = 32 };

struct layout {
    JITSCOPE_ARRAY(struct jitscope_order_function) functions;
    struct jitscope_table numbers; /* by name hash, from 1; good until the functions move */
    struct jitscope_arena uses;
    struct jitscope_order_splitter splitter;
};

static struct jitscope_order_function *function_named(struct layout *layout, uint64_t name_hash) {
    uint64_t number = jitscope_table_get(&layout->numbers, name_hash);
    if (!number) {
        JITSCOPE_MUST_APPEND(&layout->functions, (struct jitscope_order_function){.name_hash = name_hash});
        jitscope_must_succeed(
            jitscope_table_put(&layout->numbers, name_hash, number = layout->functions.count));
    }
    return &layout->functions.items[number - 1];
}

static void make_room_for_uses(struct layout *layout, const struct jitscope_proftrace *traces, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t step = 0; step < traces[i].length; step++)
            function_named(layout, ((const uint64_t *)traces[i].name_hashes)[step])->use_count++;
    for (size_t i = 0; i < layout->functions.count; i++) {
        struct jitscope_order_function *function = &layout->functions.items[i];
        function->uses = jitscope_must_have(
            jitscope_arena_allocate(&layout->uses, function->use_count, sizeof *function->uses));
        function->use_count = 0;
    }
}

static void add_uses(struct layout *layout, const struct jitscope_proftrace *trace, uint32_t index) {
    for (size_t step = 0; step < trace->length; step++) {
        struct jitscope_order_function *function =
            function_named(layout, ((const uint64_t *)trace->name_hashes)[step]);
        /* Functions of one name may have several hashes, and each is in the trace. */
        if (function->use_count && function->uses[function->use_count - 1].trace == index)
            continue;
        double urgency = 1 - (1 - LEAST_URGENCY) * (double)step / (double)trace->length;
        function->uses[function->use_count++] =
            (struct jitscope_order_use){index, jitscope_order_power(urgency)};
        function->urgency += (double)trace->weight * urgency;
    }
}

static void reverse(struct jitscope_order_group group) {
    for (size_t low = 0, high = group.count - 1; low < high; low++, high--) {
        struct jitscope_order_function function = group.members[low];
        group.members[low] = group.members[high];
        group.members[high] = function;
    }
}

/* All before the group is in its final order. `after_count` functions after it are known to belong together.
 */
static void arrange(struct layout *layout, struct jitscope_order_group group, size_t after_count) {
    if (group.count <= LARGEST_UNSPLIT) {
        qsort(group.members, group.count, sizeof *group.members, jitscope_order_by_urgency);
        return;
    }
    size_t first_count = jitscope_order_split(&layout->splitter, group);
    size_t before_count = JITSCOPE_MIN((size_t)(group.members - layout->functions.items), NEIGHBOURS);
    const struct jitscope_order_group before = {group.members - before_count, before_count},
                                      parts[] = {{group.members, first_count},
                                                 {group.members + first_count, group.count - first_count}},
                                      after = {
                                          group.members + group.count,
                                          JITSCOPE_MIN(after_count, JITSCOPE_MAX(group.count, NEIGHBOURS))};
    if (jitscope_order_prefers_swap(&layout->splitter, before, parts, after)) {
        reverse(group);
        first_count = group.count - first_count;
    }
    arrange(layout, (struct jitscope_order_group){group.members, first_count}, group.count - first_count);
    arrange(layout, (struct jitscope_order_group){group.members + first_count, group.count - first_count},
            after_count);
}

jitscope_name_hashes jitscope_order_lay_out(const struct jitscope_proftrace *traces, size_t count) {
    struct layout layout = {.splitter = jitscope_order_splitter_create(traces, count)};
    make_room_for_uses(&layout, traces, count);
    for (size_t i = 0; i < count; i++)
        add_uses(&layout, &traces[i], i);
    jitscope_table_free(&layout.numbers);
    if (layout.functions.count)
        arrange(&layout, (struct jitscope_order_group){layout.functions.items, layout.functions.count}, 0);
    jitscope_name_hashes order = {0};
    for (size_t i = 0; i < layout.functions.count; i++)
        JITSCOPE_MUST_APPEND(&order, layout.functions.items[i].name_hash);
    jitscope_order_splitter_free(&layout.splitter);
    jitscope_arena_free(&layout.uses);
    free(layout.functions.items);
    return order;
}
