/* Distinct stacks with their weights, for the views that have to write each stack once.
 *
 * A stack is a list of numbers, outermost first. The tree is a radix tree: a stretch with no fork in it is
 * one node, so a stack costs four bytes for each frame that no earlier one shares, and at most two nodes.
 * Zero it to start; add stacks; finish it; then read it. */
#ifndef JITSCOPE_PROFILER_REPORT_STACK_TREE_H
#define JITSCOPE_PROFILER_REPORT_STACK_TREE_H

#include "base/array.h"
#include "base/table.h"
#include "profiler/model/sample.h"
#include "profiler/model/terms.h"

struct jitscope_stack_node {
    uint32_t parent; /* or JITSCOPE_NONE */
    uint32_t first;  /* of its numbers, in the tree's `items` */
    uint32_t length;
    uint32_t end;   /* once finished, nodes are in preorder, and those below node N are N + 1 up to this */
    uint64_t self;  /* of the stacks that end with its last number */
    uint64_t total; /* once finished */
};

struct jitscope_stack_tree {
    JITSCOPE_ARRAY(struct jitscope_stack_node) nodes;
    JITSCOPE_ARRAY(uint32_t) items;
    struct jitscope_table children; /* pairs of a length and a node, by parent and first number */
    uint32_t *final_numbers;        /* once finished: for each node that `add` returned */
};

void jitscope_stack_tree_free(struct jitscope_stack_tree *tree);

/* `count` is at least 1. Returns the node in which the stack ends. */
uint32_t jitscope_stack_tree_add(struct jitscope_stack_tree *tree, const uint32_t *items, size_t count,
                                 uint64_t weight);

/* Adds the sample's sites, below JITSCOPE_NONE if its stack was cut short. */
uint32_t jitscope_stack_tree_add_sample(struct jitscope_stack_tree *tree,
                                        const struct jitscope_sample *sample);

void jitscope_stack_tree_finish(struct jitscope_stack_tree *tree);

/* The most numbers in a stack of `jitscope_stack_tree_add_sample`. */
enum { JITSCOPE_MAX_SAMPLE_ITEMS = JITSCOPE_MAX_STACK_DEPTH + 1 };

/* Gives the stack that ends in a node, innermost first, and returns its length. */
size_t jitscope_stack_tree_read(const struct jitscope_stack_tree *tree, uint32_t node, uint32_t *items_out);

#endif
