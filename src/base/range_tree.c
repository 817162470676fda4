/* A top-down splay tree (Sleator and Tarjan). JITs mostly put each function next to the last, which costs a
 * splay tree constant time, where tsearch would walk its whole height and allocate. */
#include "base/range_tree.h"

#include <stddef.h>

enum side { LOWER, HIGHER, INSIDE };

static enum side side_of(const struct jitscope_range_node *node, uint64_t address) {
    if (address < node->address)
        return LOWER;
    return address - node->address < node->size ? INSIDE : HIGHER;
}

/* Returns the new root: the range that holds `address`, or else one of its two neighbours. */
static struct jitscope_range_node *splay(struct jitscope_range_node *node, uint64_t address) {
    struct jitscope_range_node *passed[2];
    struct jitscope_range_node **hooks[2] = {&passed[LOWER], &passed[HIGHER]};
    for (enum side side; (side = side_of(node, address)) != INSIDE && node->children[side];) {
        struct jitscope_range_node *child = node->children[side];
        if (side_of(child, address) == side) {
            node->children[side] = child->children[!side];
            child->children[!side] = node;
            node = child;
            if (!node->children[side])
                break;
        }
        *hooks[!side] = node;
        hooks[!side] = &node->children[side];
        node = node->children[side];
    }
    for (enum side side = LOWER; side <= HIGHER; side++) {
        *hooks[side] = node->children[side];
        node->children[side] = passed[side];
    }
    return node;
}

struct jitscope_range_node *jitscope_range_tree_next(struct jitscope_range_tree *tree, uint64_t address) {
    if (!tree->root)
        return NULL;
    struct jitscope_range_node *root = tree->root = splay(tree->root, address);
    if (side_of(root, address) != HIGHER)
        return root;
    if (root->children[HIGHER])
        root->children[HIGHER] = splay(root->children[HIGHER], address);
    return root->children[HIGHER];
}

struct jitscope_range_node *jitscope_range_tree_find(struct jitscope_range_tree *tree, uint64_t address,
                                                     uint64_t size) {
    struct jitscope_range_node *node = jitscope_range_tree_next(tree, address);
    return node && (node->address <= address || node->address - address < size) ? node : NULL;
}

void jitscope_range_tree_add(struct jitscope_range_tree *tree, struct jitscope_range_node *node) {
    node->children[LOWER] = node->children[HIGHER] = NULL;
    if (tree->root) {
        struct jitscope_range_node *neighbour = splay(tree->root, node->address);
        enum side side = node->address < neighbour->address ? LOWER : HIGHER;
        node->children[side] = neighbour->children[side];
        node->children[!side] = neighbour;
        neighbour->children[side] = NULL;
    }
    tree->root = node;
}

void jitscope_range_tree_remove(struct jitscope_range_tree *tree, struct jitscope_range_node *node) {
    splay(tree->root, node->address);
    tree->root = node->children[HIGHER];
    if (node->children[LOWER]) {
        tree->root = splay(node->children[LOWER], node->address);
        tree->root->children[HIGHER] = node->children[HIGHER];
    }
}
