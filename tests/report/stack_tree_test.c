/* The tree of stacks against a plain list of them. */
#include "support/unit.h"

#include <string.h>

#include "profiler/report/stack_tree.h"

enum { STACKS = 300, DEEPEST = 12, KINDS_OF_FRAME = 3 };

struct stack {
    uint32_t items[DEEPEST];
    size_t count;
    uint64_t weight;
    uint32_t node;
};

static bool starts_with(const struct stack *stack, const struct stack *start) {
    return stack->count >= start->count &&
           memcmp(stack->items, start->items, start->count * sizeof *start->items) == 0;
}

static void check(const struct jitscope_stack_tree *tree, const struct stack *stacks,
                  const struct stack *stack) {
    uint32_t number = tree->final_numbers[stack->node], items[DEEPEST];
    assert_int_equal(jitscope_stack_tree_read(tree, number, items), stack->count);
    for (size_t i = 0; i < stack->count; i++)
        assert_int_equal(items[stack->count - 1 - i], stack->items[i]);
    const struct jitscope_stack_node *node = &tree->nodes.items[number];
    uint64_t self = 0, total = 0;
    for (const struct stack *other = stacks; other < stacks + STACKS; other++) {
        uint32_t others = tree->final_numbers[other->node];
        assert_int_equal(others >= number && others < node->end, starts_with(other, stack));
        total += starts_with(other, stack) ? other->weight : 0;
        self += starts_with(other, stack) && other->count == stack->count ? other->weight : 0;
    }
    assert_int_equal(node->self, self);
    assert_int_equal(node->total, total);
}

static void each_stack_is_there_once_below_its_callers(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 10; round++) {
        struct jitscope_stack_tree tree = {0};
        struct stack stacks[STACKS];
        for (struct stack *stack = stacks; stack < stacks + STACKS; stack++) {
            *stack = (struct stack){.count = 1 + test_random(&seed) % DEEPEST,
                                    .weight = 1 + test_random(&seed) % 9};
            for (size_t i = 0; i < stack->count; i++)
                stack->items[i] = (uint32_t)(test_random(&seed) % KINDS_OF_FRAME) - 1;
            stack->node = jitscope_stack_tree_add(&tree, stack->items, stack->count, stack->weight);
        }
        jitscope_stack_tree_finish(&tree);
        assert_true(tree.nodes.count < 2 * STACKS);
        for (size_t i = 0; i < STACKS; i++)
            check(&tree, stacks, &stacks[i]);
        jitscope_stack_tree_free(&tree);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_stack_is_there_once_below_its_callers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
