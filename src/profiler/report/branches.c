#include "profiler/report/branches.h"

#include "base/must.h"
#include "profiler/report/grid.h"
#include "profiler/report/numbering.h"
#include "profiler/report/stack_tree.h"

/* In the tree of stacks a frame is its function, above these bits. The second is for the last frame of a
 * stack, if the sample was taken in that function's own code. */
enum { INLINED = 1 << 0, IS_SELF = 1 << 1, FUNCTION_SHIFT = 2 };

/* A frame of that tree that is merged into a branch, with the samples that it brings. */
struct member {
    uint32_t node;
    uint32_t item; /* in the tree's `items` */
    uint32_t key;
    uint64_t self;
    uint64_t total;
};

struct branch {
    struct jitscope_row row;
    uint32_t depth;
    size_t first_member;
    size_t member_end;
    size_t siblings_end; /* members past this belong to branches that are done */
};

struct walker {
    const struct jitscope_walk *walk;
    struct jitscope_stack_tree stacks;
    JITSCOPE_ARRAY(struct member) members;
    JITSCOPE_ARRAY(struct branch) pending; /* stands in for recursion, as stacks are deep */
    struct jitscope_table names;
    uint64_t weight; /* of the whole tree */
    bool pruned;
};

/* ---- The stacks ---- */

typedef JITSCOPE_ARRAY(uint32_t) frame_list;

static void list_frames(const struct jitscope_recording *recording, const struct jitscope_sample *sample,
                        frame_list *frames) {
    frames->count = 0;
    if (sample->cut_short)
        JITSCOPE_MUST_APPEND(frames, (uint32_t)recording->functions.count << FUNCTION_SHIFT);
    for (uint32_t i = 0; i < sample->depth; i++) {
        const struct jitscope_site *site = &recording->sites.items[sample->sites[i]];
        const struct jitscope_frame *frame = &recording->frames.items[site->first_frame];
        for (uint32_t level = 0; level < site->frame_count; level++, frame++)
            JITSCOPE_MUST_APPEND(frames, frame->function << FUNCTION_SHIFT | (frame->inlined ? INLINED : 0));
    }
}

/* Under recursion the outermost call of the root stands for the rest, so that no sample counts twice. */
static void add_stack(struct walker *walker, uint32_t *frames, size_t count, uint64_t weight) {
    const struct jitscope_walk *walk = walker->walk;
    size_t first = 0, end = count;
    if (walk->root != JITSCOPE_NONE) {
        while (first < count && frames[first] >> FUNCTION_SHIFT != walk->root)
            first++;
        if (first == count)
            return;
        end = walk->inverted ? first + 1 : count;
        first = walk->inverted ? 0 : first;
    }
    if (walk->inverted && frames[end - 1] >> FUNCTION_SHIFT == frames[count - 1] >> FUNCTION_SHIFT)
        frames[end - 1] |= IS_SELF;
    jitscope_stack_tree_add(&walker->stacks, frames + first, end - first, weight);
    walker->weight += weight;
}

static void collect_stacks(struct walker *walker) {
    const struct jitscope_selection *selection = walker->walk->selection;
    frame_list frames = {0};
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));) {
        list_frames(selection->recording, sample, &frames);
        add_stack(walker, frames.items, frames.count, jitscope_sample_weight(sample));
    }
    free(frames.items);
    jitscope_stack_tree_finish(&walker->stacks);
}

/* ---- The walk ---- */

static uint32_t function_of(const struct walker *walker, uint32_t item) {
    return walker->stacks.items.items[item] >> FUNCTION_SHIFT;
}

static uint32_t last_item(const struct jitscope_stack_node *node) {
    return node->first + node->length - 1;
}

static void add_member(struct walker *walker, uint32_t node, uint32_t item, uint64_t self, uint64_t total) {
    uint32_t key = function_of(walker, item);
    if (walker->walk->by_name)
        key = jitscope_number_of(
            &walker->names, (uintptr_t)jitscope_function_at(walker->walk->selection->recording, key)->name);
    JITSCOPE_MUST_APPEND(&walker->members, (struct member){node, item, key, self, total});
}

static void add_callee(struct walker *walker, uint32_t number, uint32_t item) {
    const struct jitscope_stack_node *node = &walker->stacks.nodes.items[number];
    add_member(walker, number, item, item == last_item(node) ? node->self : 0, node->total);
}

static void add_siblings(struct walker *walker, uint32_t first, size_t end) {
    const struct jitscope_stack_node *nodes = walker->stacks.nodes.items;
    for (uint32_t node = first; node < end; node = nodes[node].end)
        add_callee(walker, node, nodes[node].first);
}

static void add_leaves(struct walker *walker) {
    for (uint32_t i = 0; i < walker->stacks.nodes.count; i++) {
        const struct jitscope_stack_node *node = &walker->stacks.nodes.items[i];
        bool is_self = walker->stacks.items.items[last_item(node)] & IS_SELF;
        if (node->self)
            add_member(walker, i, last_item(node), is_self ? node->self : 0, node->self);
    }
}

static void add_next_level(struct walker *walker, const struct branch *branch) {
    const struct jitscope_stack_node *nodes = walker->stacks.nodes.items;
    bool inverted = walker->walk->inverted;
    for (size_t i = branch->first_member; i < branch->member_end; i++) {
        struct member member = walker->members.items[i];
        const struct jitscope_stack_node *node = &nodes[member.node];
        if (!inverted && member.item < last_item(node))
            add_callee(walker, member.node, member.item + 1);
        else if (!inverted)
            add_siblings(walker, member.node + 1, node->end);
        else if (member.item > node->first)
            add_member(walker, member.node, member.item - 1, member.self, member.total);
        else if (node->parent != JITSCOPE_NONE)
            add_member(walker, node->parent, last_item(&nodes[node->parent]), member.self, member.total);
    }
}

static int compare_members(const void *left, const void *right) {
    const struct member *a = left, *b = right;
    return JITSCOPE_COMPARE(a->key, b->key);
}

/* The last is visited first. */
static int compare_branches(const void *left, const void *right) {
    const struct jitscope_row *a = &((const struct branch *)left)->row,
                              *b = &((const struct branch *)right)->row;
    return a->total != b->total ? JITSCOPE_COMPARE(a->total, b->total)
                                : JITSCOPE_COMPARE(b->subject, a->subject);
}

/* Makes pending branches of the members from `first` on. */
static void merge(struct walker *walker, size_t first, uint32_t depth) {
    const struct jitscope_selection *selection = walker->walk->selection;
    struct member *members = walker->members.items;
    size_t end = walker->members.count, first_branch = walker->pending.count;
    if (first == end)
        return;
    qsort(members + first, end - first, sizeof *members, compare_members);
    for (size_t next = first; first < end; first = next) {
        uint32_t function = function_of(walker, members[first].item);
        struct jitscope_row row = jitscope_row_of_function(selection->recording, function);
        for (; next < end && members[next].key == members[first].key; next++) {
            row.self += members[next].self;
            row.total += members[next].total;
            row.inlined += walker->stacks.items.items[members[next].item] & INLINED ? members[next].total : 0;
        }
        if (jitscope_percent(row.total, walker->weight) >= walker->walk->least_percent)
            JITSCOPE_MUST_APPEND(&walker->pending, (struct branch){row, depth, first, next, end});
        else
            walker->pruned = true;
    }
    if (walker->pending.count > first_branch)
        qsort(walker->pending.items + first_branch, walker->pending.count - first_branch,
              sizeof(struct branch), compare_branches);
}

bool jitscope_branches_walk(const struct jitscope_walk *walk) {
    struct walker walker = {.walk = walk};
    collect_stacks(&walker);
    if (walk->inverted)
        add_leaves(&walker);
    else
        add_siblings(&walker, 0, walker.stacks.nodes.count);
    merge(&walker, 0, 0);
    while (walker.pending.count) {
        struct branch branch = walker.pending.items[--walker.pending.count];
        walk->visit(walk->context, &branch.row, branch.depth);
        walker.members.count = branch.siblings_end;
        add_next_level(&walker, &branch);
        merge(&walker, branch.siblings_end, branch.depth + 1);
    }
    jitscope_stack_tree_free(&walker.stacks);
    free(walker.members.items);
    free(walker.pending.items);
    jitscope_table_free(&walker.names);
    return walker.pruned;
}
