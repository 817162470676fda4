/* The page for two recordings. It holds both trees side by side, and calls them threads 0 and 1. */
#include "profiler/report/describe.h"
#include "profiler/report/diff.h"
#include "profiler/report/page_data.h"

static void add_side(struct jitscope_page_data *data, const struct jitscope_comparison *comparison,
                     enum jitscope_side side, uint32_t first_node) {
    const struct jitscope_selection *selection = comparison->selections[side];
    size_t count = selection->recording->functions.count;
    uint32_t *functions = jitscope_must_allocate(count + 1, sizeof *functions);
    memcpy(functions, comparison->pair_of[side], count * sizeof *functions);
    functions[count] = (uint32_t)comparison->pairs.count;
    jitscope_page_data_add_tree(data, selection, functions, NULL);
    free(functions);
    for (uint32_t i = 0; i < selection->node_count; i++)
        if (selection->nodes[i].self)
            jitscope_page_data_add_sample(data, 0, side, first_node + i, selection->nodes[i].self);
}

void jitscope_diff_write_page(const struct jitscope_comparison *comparison, FILE *stream) {
    const struct jitscope_selection *old = comparison->selections[JITSCOPE_OLD],
                                    *new = comparison->selections[JITSCOPE_NEW];
    struct jitscope_page_data data = jitscope_page_data_start("diff");
    for (size_t i = 0; i < comparison->pairs.count; i++)
        jitscope_page_data_add_function(&data, comparison->pairs.items[i].function);
    jitscope_page_data_add_function(&data, jitscope_function_at(old->recording, JITSCOPE_NONE));
    add_side(&data, comparison, JITSCOPE_OLD, 0);
    add_side(&data, comparison, JITSCOPE_NEW, old->node_count);
    jitscope_json_set(
        data.head, "runs",
        json_pack("[o,o]", jitscope_describe_selection_json(old), jitscope_describe_selection_json(new)));
    jitscope_json_set(data.head, "meanWeights",
                      json_pack("[I,I]", (json_int_t)old->recording->mean_weight,
                                (json_int_t) new->recording->mean_weight));
    jitscope_json_set(data.head, "filtered", json_boolean(old->filter));
    jitscope_json_set(data.head, "byShare", json_boolean(comparison->by_share));
    jitscope_json_set(data.head, "samplesPerUnit",
                      json_pack("[f,f]", comparison->samples_per_unit[JITSCOPE_OLD],
                                comparison->samples_per_unit[JITSCOPE_NEW]));
    jitscope_json_set(data.head, "noiseDeviations", json_real(JITSCOPE_NOISE_DEVIATIONS));
    jitscope_page_data_finish(&data, stream);
}
