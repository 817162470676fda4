/* Counts branches and call targets with libjitscope-rt. Every copy of an inlined function counts in that
 * function's own counters. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "minijit.h"

enum { TARGETS_SHOWN = 4 };

static const struct program *counted_program;
static struct jitscope_rt *runtime;

static void check(int result) {
    if (result < 0)
        fail((struct place){0}, "cannot count: %s", strerror(-result));
}

static bool is_indirect_call(const struct function *function, const struct expression *expression) {
    for (unsigned i = 0; expression->kind == CALL && i < function->parameter_count; i++)
        if (strcmp(function->parameters[i], expression->name) == 0)
            return true;
    return false;
}

/* Gives each `if` two counters and each indirect call a site. The hash tells this shape from any other that
 * the function had in an earlier run. */
static void lay_out(const struct function *function, struct expression *expression,
                    struct jitscope_rt_layout *layout) {
    layout->hash = layout->hash * 31 + expression->kind;
    if (expression->kind == IF) {
        expression->count_index = layout->counter_count;
        layout->counter_count += ARMS;
    } else if (is_indirect_call(function, expression)) {
        expression->count_index = layout->site_counts[JITSCOPE_RT_CALL_TARGET]++;
    }
    for (unsigned i = 0; i < expression->operand_count; i++)
        lay_out(function, expression->operands[i], layout);
}

static void attach(const struct function *function, struct expression *expression,
                   struct jitscope_rt_function *counts) {
    if (expression->kind == IF || is_indirect_call(function, expression))
        expression->counted_in = counts;
    for (unsigned i = 0; i < expression->operand_count; i++)
        attach(function, expression->operands[i], counts);
}

void count_start(const struct program *program) {
    counted_program = program;
    check(jitscope_rt_create(NULL, &runtime));
    for (unsigned i = 0; i < program->function_count; i++) {
        const struct function *function = &program->functions[i];
        struct jitscope_rt_layout layout = {.struct_size = sizeof layout, .name = function->name};
        lay_out(function, function->body, &layout);
        if (!layout.counter_count) /* A profile record needs one. */
            layout.counter_count = 1;
        struct jitscope_rt_function *counts;
        check(jitscope_rt_function_register(runtime, &layout, &counts));
        check(jitscope_rt_function_add_address(counts, (uintptr_t)function->code));
        attach(function, function->body, counts);
    }
}

uint64_t *count_branches(const struct expression *choice) {
    if (!choice->counted_in)
        return NULL;
    return (uint64_t *)jitscope_rt_function_counters(choice->counted_in) + choice->count_index;
}

struct jitscope_rt_site *count_call_site(const struct expression *call) {
    if (!call->counted_in)
        return NULL;
    return jitscope_rt_function_site(call->counted_in, JITSCOPE_RT_CALL_TARGET, call->count_index);
}

static void print_targets(const struct expression *call) {
    struct jitscope_rt_value targets[TARGETS_SHOWN];
    struct jitscope_rt_summary summary;
    check(jitscope_rt_site_read(count_call_site(call), targets, TARGETS_SHOWN, &summary));
    printf("%s() %" PRIu64 " times", call->name, summary.total);
    for (uint64_t i = 0; i < summary.value_count; i++)
        printf(", %s %" PRIu64, targets[i].name ? targets[i].name : "?", targets[i].count);
    putchar('\n');
}

static void print_counts(const struct function *function, const struct expression *expression) {
    if (expression->counted_in) {
        printf("%s:%" PRIu32 ":%" PRIu32 ": ", function->name, expression->place.line,
               expression->place.column);
        if (expression->kind == IF)
            printf("then %" PRIu64 ", else %" PRIu64 "\n",
                   jitscope_rt_function_count(expression->counted_in, expression->count_index + THEN),
                   jitscope_rt_function_count(expression->counted_in, expression->count_index + ELSE));
        else
            print_targets(expression);
    }
    for (unsigned i = 0; i < expression->operand_count; i++)
        print_counts(function, expression->operands[i]);
}

void count_print(void) {
    for (unsigned i = 0; counted_program && i < counted_program->function_count; i++)
        print_counts(&counted_program->functions[i], counted_program->functions[i].body);
}

void count_stop(void) {
    jitscope_rt_destroy(runtime);
}
