#include "profiler/report/branches.h"

#include "base/must.h"
#include "profiler/report/grid.h"
#include "profiler/report/numbering.h"

/* A node that is merged into a branch, with the samples that it brings. */
struct member {
    uint32_t node;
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
    JITSCOPE_ARRAY(struct member) members;
    JITSCOPE_ARRAY(struct branch) pending; /* stands in for recursion, as stacks are deep */
    struct jitscope_table names;
    uint64_t weight; /* of the whole tree */
    bool pruned;
};

static void add_member(struct walker *walker, uint32_t node, uint64_t self, uint64_t total) {
    const struct jitscope_selection *selection = walker->walk->selection;
    uint32_t key = jitscope_selection_function_of(selection, node);
    if (walker->walk->by_name)
        key = jitscope_number_of(&walker->names,
                                 (uintptr_t)jitscope_function_at(selection->recording, key)->name);
    JITSCOPE_MUST_APPEND(&walker->members, (struct member){node, key, self, total});
}

static void add_siblings(struct walker *walker, uint32_t first, uint32_t end) {
    const struct jitscope_node *nodes = walker->walk->selection->nodes;
    for (uint32_t node = first; node < end; node = nodes[node].end)
        add_member(walker, node, nodes[node].self, nodes[node].total);
}

/* Under recursion the outermost call stands for the rest, so that no sample counts twice. */
static void add_calls_of_root(struct walker *walker) {
    const struct jitscope_walk *walk = walker->walk;
    const struct jitscope_node *nodes = walk->selection->nodes;
    uint32_t counted_until = 0;
    for (uint32_t node = 0; node < walk->selection->node_count; node++) {
        if (jitscope_selection_function_of(walk->selection, node) != walk->root)
            continue;
        if (node >= counted_until) {
            add_member(walker, node, nodes[node].self, nodes[node].total);
            counted_until = nodes[node].end;
        } else if (walk->inverted) {
            walker->members.items[walker->members.count - 1].self += nodes[node].self;
        }
    }
}

static void add_roots(struct walker *walker) {
    const struct jitscope_selection *selection = walker->walk->selection;
    if (walker->walk->root != JITSCOPE_NONE) {
        add_calls_of_root(walker);
    } else if (walker->walk->inverted) {
        for (uint32_t node = 0; node < selection->node_count; node++)
            if (selection->nodes[node].self)
                add_member(walker, node, selection->nodes[node].self, selection->nodes[node].self);
    } else {
        add_siblings(walker, 0, selection->node_count);
    }
}

static void add_next_level(struct walker *walker, const struct branch *branch) {
    for (size_t i = branch->first_member; i < branch->member_end; i++) {
        struct member member = walker->members.items[i];
        const struct jitscope_node *node = &walker->walk->selection->nodes[member.node];
        if (!walker->walk->inverted)
            add_siblings(walker, member.node + 1, node->end);
        else if (node->parent != JITSCOPE_NONE)
            add_member(walker, node->parent, member.self, member.total);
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
        uint32_t function = jitscope_selection_function_of(selection, members[first].node);
        struct jitscope_row row = jitscope_row_of_function(selection->recording, function);
        for (; next < end && members[next].key == members[first].key; next++) {
            row.self += members[next].self;
            row.total += members[next].total;
            row.inlined +=
                jitscope_selection_is_inlined(selection, members[next].node) ? members[next].total : 0;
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
    add_roots(&walker);
    for (size_t i = 0; i < walker.members.count; i++)
        walker.weight += walker.members.items[i].total;
    merge(&walker, 0, 0);
    while (walker.pending.count) {
        struct branch branch = walker.pending.items[--walker.pending.count];
        walk->visit(walk->context, &branch.row, branch.depth);
        walker.members.count = branch.siblings_end;
        add_next_level(&walker, &branch);
        merge(&walker, branch.siblings_end, branch.depth + 1);
    }
    free(walker.members.items);
    free(walker.pending.items);
    jitscope_table_free(&walker.names);
    return walker.pruned;
}
