#include "profiler/report/selection.h"

#include "base/must.h"
#include "profiler/report/lookup.h"

/* Each stack has two slots: one for when it is whole, and one for when it was cut short. */
static size_t slot_of(uint32_t stack, bool cut_short) {
    return (size_t)stack * 2 + cut_short;
}

const struct jitscope_function *jitscope_function_at(const struct jitscope_recording *recording,
                                                     uint32_t function) {
    static const struct jitscope_function cut_short = {JITSCOPE_CUT_SHORT_NAME, "", "", 0,
                                                       JITSCOPE_FUNCTION_UNNAMED};
    return function < recording->functions.count ? &recording->functions.items[function] : &cut_short;
}

bool jitscope_selection_covers_time(const struct jitscope_selection *selection, uint64_t time) {
    const struct jitscope_filter *filter = selection->filter;
    return !filter || (time >= filter->from && (!filter->to || time < filter->to));
}

static bool in_threads_and_time(const struct jitscope_selection *selection,
                                const struct jitscope_sample *sample) {
    return jitscope_selection_covers_time(selection, sample->time) &&
           (!selection->threads_chosen || selection->threads_chosen[sample->thread]);
}

uint32_t jitscope_selection_node_of(const struct jitscope_selection *selection,
                                    const struct jitscope_sample *sample) {
    uint32_t node = selection->stack_nodes[slot_of(sample->stack, sample->cut_short)];
    bool selected =
        node != JITSCOPE_NONE && selection->nodes[node].self && in_threads_and_time(selection, sample);
    return selected ? node : JITSCOPE_NONE;
}

/* Forgets the samples whose stacks hold no chosen function. */
static void drop_other_names(const struct jitscope_selection *selection, uint64_t *weights) {
    const struct jitscope_recording *recording = selection->recording;
    bool *matches = jitscope_must_allocate(recording->stacks.count, sizeof *matches);
    for (uint32_t i = 0; i < recording->stacks.count; i++) {
        const struct jitscope_stack *stack = &recording->stacks.items[i];
        const struct jitscope_site *site = &recording->sites.items[stack->site];
        matches[i] = stack->caller != JITSCOPE_NONE && matches[stack->caller];
        for (uint32_t level = 0; level < site->frame_count; level++)
            matches[i] |=
                selection->functions_chosen[recording->frames.items[site->first_frame + level].function];
        if (!matches[i])
            weights[slot_of(i, false)] = weights[slot_of(i, true)] = 0;
    }
    free(matches);
}

static uint64_t *weigh_slots(struct jitscope_selection *selection) {
    const struct jitscope_recording *recording = selection->recording;
    uint64_t *weights = jitscope_must_allocate(recording->stacks.count * 2, sizeof *weights);
    for (size_t i = 0; i < recording->samples.count; i++) {
        const struct jitscope_sample *sample = &recording->samples.items[i];
        if (in_threads_and_time(selection, sample)) {
            weights[slot_of(sample->stack, sample->cut_short)] += sample->weight;
            selection->whole += sample->weight;
        }
    }
    if (selection->functions_chosen)
        drop_other_names(selection, weights);
    return weights;
}

/* Counts the nodes of each slot and all below it. `root_sizes` gets those of whole and of cut stacks. */
static uint32_t *size_slots(const struct jitscope_recording *recording, const uint64_t *weights,
                            uint64_t root_sizes[2]) {
    uint32_t *sizes = jitscope_must_allocate(recording->stacks.count * 2, sizeof *sizes);
    for (size_t slot = recording->stacks.count * 2; slot--;) {
        if (!weights[slot] && !sizes[slot])
            continue;
        const struct jitscope_stack *stack = &recording->stacks.items[slot / 2];
        uint32_t frame_count = recording->sites.items[stack->site].frame_count;
        sizes[slot] += frame_count;
        root_sizes[slot % 2] += frame_count;
        if (stack->caller != JITSCOPE_NONE)
            sizes[slot_of(stack->caller, slot % 2)] += sizes[slot];
    }
    return sizes;
}

static void build_tree(struct jitscope_selection *selection, const uint64_t *weights) {
    const struct jitscope_recording *recording = selection->recording;
    size_t slot_count = recording->stacks.count * 2;
    uint64_t root_sizes[2] = {0};
    uint32_t *sizes = size_slots(recording, weights, root_sizes);
    uint64_t node_count = root_sizes[false] + root_sizes[true] + (root_sizes[true] > 0);
    if (node_count >= JITSCOPE_NONE)
        jitscope_must_give_up();
    struct jitscope_node *nodes = selection->nodes = jitscope_must_allocate(node_count, sizeof *nodes);
    selection->node_count = (uint32_t)node_count;
    selection->stack_nodes = jitscope_must_allocate(slot_count, sizeof *selection->stack_nodes);

    uint32_t cut_root = (uint32_t)root_sizes[false], next_root = 0;
    if (root_sizes[true])
        nodes[cut_root] =
            (struct jitscope_node){JITSCOPE_NONE, cut_root + 1, JITSCOPE_NONE, JITSCOPE_NONE, 0, 0};
    for (size_t slot = 0; slot < slot_count; slot++) {
        selection->stack_nodes[slot] = JITSCOPE_NONE;
        if (!sizes[slot])
            continue;
        const struct jitscope_stack *stack = &recording->stacks.items[slot / 2];
        const struct jitscope_site *site = &recording->sites.items[stack->site];
        uint32_t parent = slot % 2 ? cut_root : JITSCOPE_NONE;
        if (stack->caller != JITSCOPE_NONE)
            parent = selection->stack_nodes[slot_of(stack->caller, slot % 2)];
        /* A caller's `end` grows as each of its callees takes its place. */
        uint32_t *next = parent == JITSCOPE_NONE ? &next_root : &nodes[parent].end;
        uint32_t first = *next;
        *next += sizes[slot];
        for (uint32_t level = 0; level < site->frame_count; level++) {
            nodes[first + level] = (struct jitscope_node){
                parent, first + sizes[slot], stack->site, site->first_frame + level, 0, 0};
            parent = first + level;
        }
        nodes[parent].end = parent + 1;
        nodes[parent].self = weights[slot];
        selection->stack_nodes[slot] = parent;
    }
    free(sizes);
}

static void add_up(struct jitscope_selection *selection) {
    for (uint32_t i = selection->node_count; i--;) {
        struct jitscope_node *node = &selection->nodes[i];
        node->total += node->self;
        selection->weight += node->self;
        if (node->parent != JITSCOPE_NONE)
            selection->nodes[node->parent].total += node->total;
    }
}

static int choose(struct jitscope_selection *selection, struct jitscope_error *error) {
    const struct jitscope_recording *recording = selection->recording;
    const struct jitscope_filter *filter = selection->filter;
    int result = 0;
    if (filter->threads.count)
        selection->threads_chosen = jitscope_must_allocate(recording->threads.count, sizeof(bool));
    for (size_t i = 0; result == 0 && i < filter->threads.count; i++)
        result =
            jitscope_lookup_threads(recording, filter->threads.items[i], error, selection->threads_chosen);
    if (filter->names.count)
        selection->functions_chosen = jitscope_must_allocate(recording->functions.count, sizeof(bool));
    for (size_t i = 0; result == 0 && i < filter->names.count; i++)
        result =
            jitscope_lookup_name_part(recording, filter->names.items[i], error, selection->functions_chosen);
    return result;
}

int jitscope_selection_make(const struct jitscope_recording *recording, const struct jitscope_filter *filter,
                            struct jitscope_error *error, struct jitscope_selection *selection_out) {
    bool filters = filter && (filter->names.count || filter->threads.count || filter->from || filter->to);
    struct jitscope_selection selection = {.recording = recording, .filter = filters ? filter : NULL};
    int result = filters ? choose(&selection, error) : 0;
    if (result < 0) {
        jitscope_selection_free(&selection);
        return result;
    }
    uint64_t *weights = weigh_slots(&selection);
    build_tree(&selection, weights);
    add_up(&selection);
    free(weights);
    *selection_out = selection;
    return 0;
}

void jitscope_selection_free(struct jitscope_selection *selection) {
    free(selection->nodes);
    free(selection->stack_nodes);
    free(selection->threads_chosen);
    free(selection->functions_chosen);
}
