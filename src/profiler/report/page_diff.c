/* The page for two recordings. It holds both trees side by side, and calls them threads 0 and 1. */
#include "profiler/report/describe.h"
#include "profiler/report/diff.h"
#include "profiler/report/page_data.h"

static void add_side(struct jitscope_page_data *data, const struct jitscope_comparison *comparison,
                     enum jitscope_side side) {
    const struct jitscope_selection *selection = comparison->selections[side];
    size_t count = selection->recording->functions.count;
    uint32_t *functions = jitscope_must_allocate(count + 1, sizeof *functions);
    memcpy(functions, comparison->pair_of[side], count * sizeof *functions);
    functions[count] = (uint32_t)comparison->pairs.count;
    struct jitscope_stack_tree stacks = {0};
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));)
        jitscope_stack_tree_add_sample(&stacks, sample);
    jitscope_stack_tree_finish(&stacks);
    uint32_t *nodes = jitscope_page_data_add_tree(data, selection->recording, &stacks, functions, NULL);
    for (size_t i = 0; i < stacks.nodes.count; i++)
        if (stacks.nodes.items[i].self)
            jitscope_page_data_add_sample(data, 0, side, nodes[i], stacks.nodes.items[i].self);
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
        char *key = jitscope_must_format("%zu", i);
        jitscope_json_set(dispersions, key,
                          json_pack("{s:f,s:f}", "functionSelf",
                                    jitscope_comparison_dispersion(comparison, &pair->self), "functionTotal",
                                    jitscope_comparison_dispersion(comparison, &pair->total)));
        free(key);
    }
    return dispersions;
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
    jitscope_json_set(data.head, "filtered", json_boolean(old->filter));
    jitscope_json_set(data.head, "byShare", json_boolean(comparison->by_share));
    jitscope_json_set(data.head, "samplesPerUnit",
                      json_pack("[f,f]", comparison->samples_per_unit[JITSCOPE_OLD],
                                comparison->samples_per_unit[JITSCOPE_NEW]));
    jitscope_json_set(data.head, "dispersions", dispersions_json(comparison));
    jitscope_json_set(data.head, "noiseDeviations", json_real(JITSCOPE_NOISE_DEVIATIONS));
    jitscope_page_data_finish(&data, stream);
}
