/* A set of address ranges that do not overlap. The nodes are the caller's, so nothing here can fail. */
#ifndef JITSCOPE_BASE_RANGE_TREE_H
#define JITSCOPE_BASE_RANGE_TREE_H

#include <stdint.h>

struct jitscope_range_node {
    struct jitscope_range_node *children[2]; /* lower, higher */
    uint64_t address;
    uint32_t size;
    uint32_t position; /* the caller's: which of a function's ranges this is */
};

struct jitscope_range_tree {
    struct jitscope_range_node *root;
};

/* The lowest range that ends after `address`, or NULL. */
struct jitscope_range_node *jitscope_range_tree_next(struct jitscope_range_tree *tree, uint64_t address);

/* The lowest range that overlaps this one, or NULL. */
struct jitscope_range_node *jitscope_range_tree_find(struct jitscope_range_tree *tree, uint64_t address,
                                                     uint64_t size);

void jitscope_range_tree_add(struct jitscope_range_tree *tree, struct jitscope_range_node *node);
void jitscope_range_tree_remove(struct jitscope_range_tree *tree, struct jitscope_range_node *node);

#endif
