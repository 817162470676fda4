#include "profiler/vm/v8/points.h"

#include "base/must.h"

enum { MAX_DETOUR = 512, MAX_REJOIN = 32, MAX_FROM_LOOP_END = 48 }; /* in bytes */
enum { MAX_JUMPS_IN_DETOUR = 16, MAX_BRANCHES_IN_LOOP = 32 };

void jitscope_v8_points_add(struct jitscope_v8_points *points, uint32_t offset,
                            struct jitscope_v8_position position) {
    position.offset = offset;
    JITSCOPE_MUST_APPEND(&points->known, position);
}

static int compare_offsets(const void *left, const void *right) {
    const struct jitscope_v8_position *a = left, *b = right;
    return JITSCOPE_COMPARE(a->offset, b->offset);
}

/* The index of the first item whose leading number is at least `least`. */
static size_t find_first(const void *items, size_t count, size_t item_size, uint32_t least) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint32_t *)((const char *)items + middle * item_size) < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#define FIND_FIRST(array, least) find_first((array)->items, (array)->count, sizeof *(array)->items, least)

/* A rare call, such as the one that interrupts a loop, lies out of line and then jumps back to just after the
   branch that led to it. Returns that jump, or NULL. */
static struct jitscope_v8_jump *find_rejoin(struct jitscope_v8_points *points,
                                            const struct jitscope_v8_jump *branch) {
    size_t first = FIND_FIRST(&points->jumps, branch->target + 1);
    for (size_t i = first; i < points->jumps.count && i < first + MAX_JUMPS_IN_DETOUR; i++) {
        struct jitscope_v8_jump *jump = &points->jumps.items[i];
        if (!jump->is_conditional)
            return jump->end - branch->target <= MAX_DETOUR && jump->target - branch->end <= MAX_REJOIN
                       ? jump
                       : NULL;
    }
    return NULL;
}

/* Such a branch has the position of that call. */
static struct jitscope_v8_positions find_branches_to_detours(struct jitscope_v8_points *points) {
    struct jitscope_v8_positions branches = {0};
    for (size_t i = 0; i < points->jumps.count; i++) {
        const struct jitscope_v8_jump *branch = &points->jumps.items[i];
        struct jitscope_v8_jump *rejoin =
            branch->is_conditional && branch->target > branch->end ? find_rejoin(points, branch) : NULL;
        size_t call = FIND_FIRST(&points->known, branch->target);
        if (!rejoin || rejoin->target >= branch->target || call == points->known.count ||
            points->known.items[call].offset >= rejoin->end)
            continue;
        rejoin->target = rejoin->end; /* so that it does not pass for a loop */
        JITSCOPE_MUST_APPEND(&branches, points->known.items[call]);
        branches.items[branches.count - 1].offset = branch->end - 1;
    }
    return branches;
}

static struct jitscope_v8_position in_common(struct jitscope_v8_position a, struct jitscope_v8_position b,
                                             const struct jitscope_v8_function *functions, size_t count) {
    const struct jitscope_v8_position none = {.in_script = -1};
    if (a.inlining >= count || b.inlining >= count)
        return none;
    while (a.inlining != b.inlining) {
        struct jitscope_v8_position *deeper = a.inlining > b.inlining ? &a : &b;
        if (functions[deeper->inlining].call.inlining >= deeper->inlining)
            return none;
        *deeper = functions[deeper->inlining].call;
    }
    const struct jitscope_v8_script *script = functions[a.inlining].script;
    if (jitscope_v8_script_place(script, a.in_script).line !=
        jitscope_v8_script_place(script, b.in_script).line)
        b.in_script = -1;
    return b;
}

/* Every loop has one of those branches, and both its ends are given that position. Where the branch cannot be
   told from the others in the loop, they are at least in the same function or in one that it calls. */
static void add_loops(struct jitscope_v8_points *points, const struct jitscope_v8_positions *branches,
                      const struct jitscope_v8_function *functions, size_t function_count) {
    for (size_t i = 0; i < points->jumps.count; i++) {
        struct jitscope_v8_jump back = points->jumps.items[i];
        size_t first = FIND_FIRST(branches, back.target), end = FIND_FIRST(branches, back.end);
        if (first >= end)
            continue;
        struct jitscope_v8_position check = branches->items[end - 1];
        if (points->checks_at_loop_end ? back.end - check.offset > MAX_FROM_LOOP_END
                                       : end - first > MAX_BRANCHES_IN_LOOP)
            continue;
        for (; !points->checks_at_loop_end && first < end; first++)
            check = in_common(check, branches->items[first], functions, function_count);
        jitscope_v8_points_add(points, back.target, check);
        jitscope_v8_points_add(points, back.end - 1, check);
    }
}

struct jitscope_v8_positions jitscope_v8_points_spread(struct jitscope_v8_points *points,
                                                       const struct jitscope_v8_function *functions,
                                                       size_t function_count) {
    JITSCOPE_ARRAY_SORT(&points->known, compare_offsets);
    struct jitscope_v8_positions branches = find_branches_to_detours(points), spread = {0};
    add_loops(points, &branches, functions, function_count);
    for (size_t i = 0; i < branches.count; i++)
        JITSCOPE_MUST_APPEND(&points->known, branches.items[i]);
    JITSCOPE_ARRAY_SORT(&points->known, compare_offsets);

    for (size_t i = 0; i < points->known.count; i++) {
        const struct jitscope_v8_position *point = &points->known.items[i];
        bool is_last = i + 1 == points->known.count;
        struct jitscope_v8_position gap = is_last ? (struct jitscope_v8_position){.in_script = -1}
                                                  : in_common(point[0], point[1], functions, function_count);
        gap.offset = point->offset + 1;
        JITSCOPE_MUST_APPEND(&spread, *point);
        if (is_last || point[1].offset > gap.offset)
            JITSCOPE_MUST_APPEND(&spread, gap);
    }
    free(branches.items);
    free(points->known.items);
    free(points->jumps.items);
    *points = (struct jitscope_v8_points){0};
    return spread;
}
