/* The page for two recordings. It holds both trees side by side, and calls them threads 0 and 1. */
#include "profiler/report/describe.h"
#include "profiler/report/diff.h"
#include "profiler/report/numbering.h"
#include "profiler/report/page_data.h"

/* The samples of one stack that were spent on one thing. */
struct sum {
    uint32_t node;
    const char *spent_on;
    uint64_t weight;
};

typedef JITSCOPE_ARRAY(struct sum) sum_list;

static sum_list add_up(const struct jitscope_selection *selection, struct jitscope_stack_tree *stacks) {
    sum_list sums = {0};
    struct jitscope_table expenses = {0}, places = {0};
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));) {
        uint32_t node = jitscope_stack_tree_add_sample(stacks, sample);
        uint32_t expense = jitscope_number_of(&expenses, (uintptr_t)sample->spent_on);
        uint32_t place = jitscope_number_of(&places, jitscope_table_pair(node, expense)) - 1;
        if (place >= sums.count)
            JITSCOPE_MUST_APPEND(&sums, (struct sum){node, sample->spent_on, 0});
        sums.items[place].weight += jitscope_sample_weight(sample);
    }
    jitscope_table_free(&expenses);
    jitscope_table_free(&places);
    return sums;
}

static void add_side(struct jitscope_page_data *data, const struct jitscope_comparison *comparison,
                     enum jitscope_side side) {
    const struct jitscope_selection *selection = comparison->selections[side];
    size_t count = selection->recording->functions.count;
    uint32_t *functions = jitscope_must_allocate(count + 1, sizeof *functions);
    memcpy(functions, comparison->pair_of[side], count * sizeof *functions);
    functions[count] = (uint32_t)comparison->pairs.count;
    struct jitscope_stack_tree stacks = {0};
    sum_list sums = add_up(selection, &stacks);
    jitscope_stack_tree_finish(&stacks);
    uint32_t *nodes = jitscope_page_data_add_tree(data, selection->recording, &stacks, functions, NULL);
    for (size_t i = 0; i < sums.count; i++)
        jitscope_page_data_add_sample(data, 0, side, nodes[stacks.final_numbers[sums.items[i].node]],
                                      sums.items[i].weight, sums.items[i].spent_on);
    free(sums.items);
    jitscope_page_data_add_run(data, selection);
    jitscope_stack_tree_free(&stacks);
    free(nodes);
    free(functions);
}

/* For self and total time, by function; only where long samples make it more than 1. */
static json_t *dispersions_json(const struct jitscope_comparison *comparison) {
    json_t *dispersions = json_object();
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const struct jitscope_pair *pair = &comparison->pairs.items[i];
        if (!pair->total.added_variance)
            continue;
        jitscope_page_set_numbered(
            dispersions, i,
            json_pack("{s:f,s:f}", "functionSelf", jitscope_comparison_dispersion(comparison, &pair->self),
                      "functionTotal", jitscope_comparison_dispersion(comparison, &pair->total)));
    }
    return dispersions;
}

/* For each doubt, the functions that may be mistaken for each other. */
static json_t *doubts_json(const struct jitscope_comparison *comparison) {
    json_t *doubts = json_array();
    for (size_t i = 0; i < comparison->doubts.count; i++)
        jitscope_json_append(doubts, json_array());
    for (size_t i = 0; i < comparison->pairs.count; i++)
        if (comparison->pairs.items[i].is_unsure)
            jitscope_json_append(json_array_get(doubts, comparison->pairs.items[i].doubt),
                                 json_integer((json_int_t)i));
    return doubts;
}

void jitscope_diff_write_page(const struct jitscope_comparison *comparison, FILE *stream) {
    const struct jitscope_selection *old = comparison->selections[JITSCOPE_OLD];
    struct jitscope_page_data data;
    jitscope_page_data_start(&data, "diff");
    for (size_t i = 0; i < comparison->pairs.count; i++)
        jitscope_page_data_add_function(&data, comparison->pairs.items[i].function);
    jitscope_page_data_add_function(&data, jitscope_function_at(old->recording, JITSCOPE_NONE));
    add_side(&data, comparison, JITSCOPE_OLD);
    add_side(&data, comparison, JITSCOPE_NEW);
    jitscope_json_set(data.head, "doubts", doubts_json(comparison));
    jitscope_json_set(data.head, "byShare", json_boolean(comparison->by_share));
    jitscope_json_set(data.head, "samplesPerUnit",
                      json_pack("[f,f]", comparison->samples_per_unit[JITSCOPE_OLD],
                                comparison->samples_per_unit[JITSCOPE_NEW]));
    jitscope_json_set(data.head, "dispersions", dispersions_json(comparison));
    jitscope_json_set(data.head, "noiseDeviations", json_real(JITSCOPE_NOISE_DEVIATIONS));
    jitscope_page_data_finish(&data, stream);
}
