#include "profiler/report/stack_tree.h"

#include <string.h>

#include "base/must.h"

void jitscope_stack_tree_free(struct jitscope_stack_tree *tree) {
    free(tree->nodes.items);
    free(tree->items.items);
    free(tree->final_numbers);
    jitscope_table_free(&tree->children);
}

static void link_to_parent(struct jitscope_stack_tree *tree, uint32_t number) {
    const struct jitscope_stack_node *node = &tree->nodes.items[number];
    jitscope_must_succeed(
        jitscope_table_put(&tree->children, jitscope_table_pair(node->parent, tree->items.items[node->first]),
                           jitscope_table_pair(node->length, number)));
}

static uint32_t add_node(struct jitscope_stack_tree *tree, uint32_t parent, uint32_t first, uint32_t length) {
    JITSCOPE_MUST_APPEND(&tree->nodes,
                         (struct jitscope_stack_node){.parent = parent, .first = first, .length = length});
    link_to_parent(tree, (uint32_t)tree->nodes.count - 1);
    return (uint32_t)tree->nodes.count - 1;
}

static uint32_t add_leaf(struct jitscope_stack_tree *tree, uint32_t parent, const uint32_t *items,
                         size_t count) {
    size_t first = tree->items.count;
    if (first + count >= JITSCOPE_NONE)
        jitscope_must_give_up();
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&tree->items, first + count));
    memcpy(tree->items.items + first, items, count * sizeof *items);
    tree->items.count += count;
    return add_node(tree, parent, (uint32_t)first, (uint32_t)count);
}

/* Returns the outer part. The inner keeps the node's number, since stacks that ended there still do. */
static uint32_t split(struct jitscope_stack_tree *tree, uint32_t number, uint32_t length) {
    uint32_t outer =
        add_node(tree, tree->nodes.items[number].parent, tree->nodes.items[number].first, length);
    struct jitscope_stack_node *inner = &tree->nodes.items[number];
    inner->parent = outer;
    inner->first += length;
    inner->length -= length;
    link_to_parent(tree, number);
    return outer;
}

uint32_t jitscope_stack_tree_add(struct jitscope_stack_tree *tree, const uint32_t *items, size_t count,
                                 uint64_t weight) {
    uint32_t number = JITSCOPE_NONE;
    for (size_t done = 0; done < count;) {
        uint64_t child = jitscope_table_get(&tree->children, jitscope_table_pair(number, items[done]));
        if (!child) {
            number = add_leaf(tree, number, items + done, count - done);
            break;
        }
        number = (uint32_t)child;
        uint32_t length = (uint32_t)(child >> 32), same = 1;
        while (same < length && done + same < count &&
               tree->items.items[tree->nodes.items[number].first + same] == items[done + same])
            same++;
        if (same < length)
            number = split(tree, number, same);
        done += same;
    }
    tree->nodes.items[number].self += weight;
    return number;
}

uint32_t jitscope_stack_tree_add_sample(struct jitscope_stack_tree *tree,
                                        const struct jitscope_sample *sample) {
    if (!sample->cut_short)
        return jitscope_stack_tree_add(tree, sample->sites, sample->depth, jitscope_sample_weight(sample));
    uint32_t items[JITSCOPE_MAX_SAMPLE_ITEMS];
    items[0] = JITSCOPE_NONE;
    memcpy(items + 1, sample->sites, sample->depth * sizeof *items);
    return jitscope_stack_tree_add(tree, items, sample->depth + 1, jitscope_sample_weight(sample));
}

/* Fills `numbers` with each node's place in preorder. */
static void number_in_preorder(struct jitscope_stack_tree *tree, uint32_t *numbers) {
    struct jitscope_stack_node *nodes = tree->nodes.items;
    uint32_t *next_siblings = jitscope_must_allocate(tree->nodes.count, sizeof *next_siblings);
    uint32_t first_root = JITSCOPE_NONE;
    /* Until a node is numbered, its number holds its first child. */
    memset(numbers, UINT8_MAX, tree->nodes.count * sizeof *numbers);
    for (uint32_t i = (uint32_t)tree->nodes.count; i-- > 0;) {
        uint32_t *first = nodes[i].parent == JITSCOPE_NONE ? &first_root : &numbers[nodes[i].parent];
        next_siblings[i] = *first;
        *first = i;
    }
    for (uint32_t node = first_root, next = 0; node != JITSCOPE_NONE;) {
        uint32_t following = numbers[node];
        numbers[node] = next++;
        for (; following == JITSCOPE_NONE && node != JITSCOPE_NONE; node = nodes[node].parent) {
            nodes[node].end = next;
            following = next_siblings[node];
        }
        node = following;
    }
    free(next_siblings);
}

void jitscope_stack_tree_finish(struct jitscope_stack_tree *tree) {
    size_t count = tree->nodes.count;
    jitscope_table_free(&tree->children);
    uint32_t *numbers = tree->final_numbers = jitscope_must_allocate(count, sizeof *numbers);
    number_in_preorder(tree, numbers);
    struct jitscope_stack_node *sorted = jitscope_must_allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        struct jitscope_stack_node node = tree->nodes.items[i];
        node.parent = node.parent == JITSCOPE_NONE ? JITSCOPE_NONE : numbers[node.parent];
        sorted[numbers[i]] = node;
    }
    for (size_t i = count; i-- > 0;) {
        sorted[i].total += sorted[i].self;
        if (sorted[i].parent != JITSCOPE_NONE)
            sorted[sorted[i].parent].total += sorted[i].total;
    }
    free(tree->nodes.items);
    tree->nodes.items = sorted;
    tree->nodes.capacity = count;
}

size_t jitscope_stack_tree_read(const struct jitscope_stack_tree *tree, uint32_t node, uint32_t *items_out) {
    size_t count = 0;
    for (; node != JITSCOPE_NONE; node = tree->nodes.items[node].parent)
        for (uint32_t i = tree->nodes.items[node].length; i-- > 0;)
            items_out[count++] = tree->items.items[tree->nodes.items[node].first + i];
    return count;
}
