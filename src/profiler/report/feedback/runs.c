#include "profiler/report/feedback/runs.h"

#include "base/must.h"
#include "profiler/report/code_layout.h"
#include "profiler/report/feedback/estimate.h"
#include "profiler/report/numbering.h"

/* So that estimates keep their differences as whole numbers. */
enum { RUNS_IN_A_SAMPLE = 1000 };

/* Weights by pairs of sites. */
struct sums {
    struct jitscope_table
        ranges; /* that ran from the first to the second, which for a plain sample is itself */
    struct jitscope_table calls; /* from the first into the code of the second */
};

struct pair {
    const struct jitscope_site *first, *second;
    double samples;
};

typedef JITSCOPE_ARRAY(struct pair) pairs;

/* ---- Going through the samples ---- */

static void add(struct jitscope_table *sums, uint32_t first, uint32_t second, uint64_t weight) {
    jitscope_add_to_total(sums, jitscope_table_pair(first, second), weight);
}

static void add_stack(struct sums *sums, const struct jitscope_recording *recording,
                      const struct jitscope_sample *sample) {
    if (sample->measure.state != JITSCOPE_STATE_USER || jitscope_sample_is_stretch(recording, sample))
        return;
    uint32_t leaf = jitscope_sample_leaf(sample);
    add(&sums->ranges, leaf, leaf, jitscope_sample_weight(sample));
    if (sample->depth > 1)
        add(&sums->calls, sample->sites[sample->depth - 2], leaf, jitscope_sample_weight(sample));
}

/* The oldest branch ends no range, so as a call it would make targets add up to more than their lines. */
static void add_branches(struct sums *sums, const struct jitscope_recording *recording,
                         const struct jitscope_sample *sample) {
    for (uint32_t i = 1; i + 1 < sample->depth; i++) {
        uint32_t first = sample->sites[i], second = sample->sites[i + 1];
        const struct jitscope_site *from = &recording->sites.items[first],
                                   *to = &recording->sites.items[second];
        bool is_branch = i % 2 == 0;
        if (is_branch ? to->offset == 0 : from->compilation == to->compilation && from->offset <= to->offset)
            add(is_branch ? &sums->calls : &sums->ranges, first, second, jitscope_sample_weight(sample));
    }
}

static int compare_pairs(const void *left, const void *right) {
    const struct pair *a = left, *b = right;
    int order = JITSCOPE_COMPARE(jitscope_table_pair(a->first->compilation, a->first->offset),
                                 jitscope_table_pair(b->first->compilation, b->first->offset));
    return order ? order
                 : JITSCOPE_COMPARE(jitscope_table_pair(a->second->compilation, a->second->offset),
                                    jitscope_table_pair(b->second->compilation, b->second->offset));
}

/* Frees the table. Those whose second site is in no known code are left out. */
static pairs sort_pairs(struct jitscope_table *sums, const struct jitscope_recording *recording) {
    pairs sorted = {0};
    for (size_t i = 0; i < sums->capacity; i++) {
        struct jitscope_table_entry entry = sums->entries[i];
        if (entry.value && recording->sites.items[(uint32_t)entry.key].compilation != JITSCOPE_NONE)
            JITSCOPE_MUST_APPEND(&sorted, (struct pair){&recording->sites.items[entry.key >> 32],
                                                        &recording->sites.items[(uint32_t)entry.key],
                                                        jitscope_recording_samples(recording, entry.value)});
    }
    jitscope_table_free(sums);
    JITSCOPE_ARRAY_SORT(&sorted, compare_pairs);
    return sorted;
}

static size_t count_in_same_code(const pairs *sorted, size_t start) {
    size_t end = start + 1;
    while (end < sorted->count &&
           sorted->items[end].first->compilation == sorted->items[start].first->compilation)
        end++;
    return end - start;
}

/* ---- Instructions ---- */

static struct jitscope_block_graph graph_of(const struct jitscope_arch *arch,
                                            const struct jitscope_compilation *compilation,
                                            const struct pair *ranges, size_t count) {
    if (!compilation->details || !compilation->details->code.ranges[0].bytes)
        return (struct jitscope_block_graph){0};
    uint8_t *layout = jitscope_must_allocate((size_t)compilation->size + 1, sizeof *layout);
    for (size_t i = 0; i < count; i++)
        if (ranges[i].first->offset < compilation->size)
            layout[ranges[i].first->offset] |= JITSCOPE_LAYOUT_SAMPLED;
    struct jitscope_block_graph graph = jitscope_block_graph_make(arch, &compilation->details->code, layout);
    free(layout);
    return graph;
}

/* Code cannot run on past a jump, a call or a return. Branches are missing from such a range, as after an
 * interrupt. */
static bool is_straight(const struct jitscope_block_graph *graph, uint32_t first, uint32_t last) {
    while (first < last && (graph->instructions.items[first].flow == JITSCOPE_FLOW_ONWARD ||
                            graph->instructions.items[first].flow == JITSCOPE_FLOW_BRANCH))
        first++;
    return first == last;
}

static void count_ranges(struct jitscope_code_runs *code, const struct pair *ranges, size_t count) {
    for (const struct pair *range = ranges; range < ranges + count; range++) {
        uint32_t first = jitscope_block_graph_find(&code->graph, range->first->offset),
                 last = jitscope_block_graph_find(&code->graph, range->second->offset);
        if (last < code->graph.instructions.count && is_straight(&code->graph, first, last))
            for (uint32_t i = first; i <= last; i++)
                code->counts[i] += range->samples;
    }
}

/* By instruction, to be freed. A direct call has several callees only where one has jumped to the next. */
static double *add_up_calls(const struct jitscope_code_runs *code) {
    double *calls = jitscope_must_allocate(code->graph.instructions.count, sizeof *calls);
    for (size_t i = 0; i < code->calls.count; i++) {
        struct jitscope_seen_call call = code->calls.items[i];
        double *sum = &calls[call.instruction], count = call.count / RUNS_IN_A_SAMPLE;
        *sum = code->graph.instructions.items[call.instruction].target ? JITSCOPE_MAX(*sum, count)
                                                                       : *sum + count;
    }
    return calls;
}

static void estimate(struct jitscope_code_runs *code, const struct pair *ranges, size_t count) {
    double *calls = add_up_calls(code);
    memset(code->counts, 0, code->graph.instructions.count * sizeof *code->counts);
    count_ranges(code, ranges, count);
    code->entries = RUNS_IN_A_SAMPLE * jitscope_estimate_runs(&code->graph, calls, code->counts);
    for (size_t i = 0; i < code->graph.instructions.count; i++)
        code->counts[i] *= RUNS_IN_A_SAMPLE;
    free(calls);
}

static void count_code(struct jitscope_code_runs *code, const struct jitscope_recording *recording,
                       const struct jitscope_arch *arch, const struct pair *ranges, size_t count) {
    for (size_t i = 0; i < count; i++)
        code->samples += ranges[i].samples;
    code->graph = graph_of(arch, &recording->compilations.items[ranges->first->compilation], ranges, count);
    if (!code->graph.instructions.count)
        return;
    code->counts = jitscope_must_allocate(code->graph.instructions.count, sizeof *code->counts);
    if (recording->gives_branches)
        count_ranges(code, ranges, count);
    else
        estimate(code, ranges, count);
}

/* ---- Calls ---- */

static void add_call(struct jitscope_code_runs *caller, struct jitscope_seen_call call) {
    size_t last = caller->calls.count - 1;
    if (caller->calls.count && caller->calls.items[last].instruction == call.instruction &&
        caller->calls.items[last].callee == call.callee)
        caller->calls.items[last].count += call.count;
    else
        JITSCOPE_MUST_APPEND(&caller->calls, call);
}

static void count_call(struct jitscope_runs *runs, const struct jitscope_recording *recording,
                       const struct pair *pair) {
    uint32_t from = pair->first->compilation, to = pair->second->compilation;
    struct jitscope_block_graph graph =
        from == JITSCOPE_NONE ? (struct jitscope_block_graph){0} : runs->codes[from].graph;
    struct jitscope_seen_call call = {jitscope_block_graph_find(&graph, pair->first->offset), to,
                                      pair->samples};
    bool is_known = call.instruction < graph.instructions.count;
    bool is_call = is_known && graph.instructions.items[call.instruction].flow == JITSCOPE_FLOW_CALL;
    if (recording->gives_branches && from == to && !is_call)
        return; /* a loop back to the function's start */
    if (recording->gives_branches)
        runs->codes[to].entries += call.count;
    else /* A slow function is on more stacks than a quick one that is called as often. */
        call.count *= runs->codes[to].entries / runs->codes[to].samples;
    if (is_known)
        add_call(&runs->codes[from], call);
}

struct jitscope_runs jitscope_runs_count(const struct jitscope_selection *selection,
                                         const struct jitscope_arch *arch) {
    const struct jitscope_recording *recording = selection->recording;
    struct sums sums = {0};
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));)
        (recording->gives_branches ? add_branches : add_stack)(&sums, recording, sample);

    struct jitscope_runs runs = {jitscope_must_allocate(recording->compilations.count, sizeof *runs.codes),
                                 recording->compilations.count};
    pairs ranges = sort_pairs(&sums.ranges, recording), calls = sort_pairs(&sums.calls, recording);
    for (size_t start = 0, count; start < ranges.count; start += count) {
        count = count_in_same_code(&ranges, start);
        count_code(&runs.codes[ranges.items[start].first->compilation], recording, arch, ranges.items + start,
                   count);
    }
    for (size_t i = 0; i < calls.count; i++)
        count_call(&runs, recording, &calls.items[i]);
    /* Callers are estimated again, now that their callees can tell of the calls. */
    for (size_t start = 0, count; !recording->gives_branches && start < ranges.count; start += count) {
        struct jitscope_code_runs *code = &runs.codes[ranges.items[start].first->compilation];
        count = count_in_same_code(&ranges, start);
        if (code->calls.count)
            estimate(code, ranges.items + start, count);
    }
    free(ranges.items);
    free(calls.items);
    return runs;
}

void jitscope_runs_free(struct jitscope_runs *runs) {
    for (size_t i = 0; i < runs->count; i++) {
        jitscope_block_graph_free(&runs->codes[i].graph);
        free(runs->codes[i].counts);
        free(runs->codes[i].calls.items);
    }
    free(runs->codes);
}
