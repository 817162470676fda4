#include "pgo/sample/arrange.h"

#include "base/must.h"

static int by_text(const void *left, const void *right, void *strings) {
    return strcmp(jitscope_strings_text(strings, *(const uint32_t *)left),
                  jitscope_strings_text(strings, *(const uint32_t *)right));
}

static int by_value(const void *left, const void *right, void *context) {
    const struct jitscope_strings *strings = context;
    size_t a = strings->list.items[*(const uint32_t *)left - 1].size;
    size_t b = strings->list.items[*(const uint32_t *)right - 1].size;
    return a != b ? JITSCOPE_COMPARE(a, b) : by_text(left, right, context);
}

static uint32_t *sort_strings(const struct jitscope_strings *strings,
                              int (*compare)(const void *, const void *, void *)) {
    uint32_t *numbers = jitscope_must_allocate(strings->list.count, sizeof *numbers);
    for (size_t i = 0; i < strings->list.count; i++)
        numbers[i] = i + 1;
    qsort_r(numbers, strings->list.count, sizeof *numbers, compare, (void *)strings);
    return numbers;
}

uint32_t *jitscope_sample_sort_strings(const struct jitscope_strings *strings) {
    return sort_strings(strings, by_text);
}

int jitscope_sample_context_compare(const struct jitscope_sample_arrangement *arrangement,
                                    const struct jitscope_sample_function *a,
                                    const struct jitscope_sample_function *b) {
    struct jitscope_sample_callers left = jitscope_sample_callers_of(arrangement->profile->names, a);
    struct jitscope_sample_callers right = jitscope_sample_callers_of(arrangement->profile->names, b);
    for (size_t i = 0; i <= JITSCOPE_MIN(left.count, right.count); i++) {
        struct jitscope_sample_frame x =
            i < left.count ? left.frames[i] : (struct jitscope_sample_frame){.name = a->name};
        struct jitscope_sample_frame y =
            i < right.count ? right.frames[i] : (struct jitscope_sample_frame){.name = b->name};
        if (x.name != y.name)
            return JITSCOPE_COMPARE(arrangement->ranks[x.name], arrangement->ranks[y.name]);
        int order = jitscope_sample_place_compare(x.place, y.place);
        if (order)
            return order;
    }
    return JITSCOPE_COMPARE(left.count, right.count);
}

static int by_heat(const void *left, const void *right, void *arrangement) {
    const struct jitscope_sample_function *a = left, *b = right;
    return a->total != b->total ? JITSCOPE_COMPARE(b->total, a->total)
                                : jitscope_sample_context_compare(arrangement, a, b);
}

static int by_target_order(const void *left, const void *right, void *context) {
    const struct jitscope_sample_count *a = left, *b = right;
    const uint32_t *ranks = context;
    return a->kind == JITSCOPE_SAMPLE_TARGET && a->samples != b->samples
               ? JITSCOPE_COMPARE(b->samples, a->samples)
               : JITSCOPE_COMPARE(ranks[a->name], ranks[b->name]);
}

static int by_inlinee_name(const void *left, const void *right, void *context) {
    const struct jitscope_sample_function *a = left, *b = right;
    const uint32_t *ranks = context;
    return JITSCOPE_COMPARE(ranks[a->name], ranks[b->name]);
}

static void arrange_function(struct jitscope_sample_function *function, uint32_t *ranks) {
    struct jitscope_sample_count *counts = function->counts;
    for (size_t start = 0, end = 0; start < function->count_count; start = end) {
        while (end < function->count_count && counts[end].kind == counts[start].kind &&
               !jitscope_sample_place_compare(counts[end].place, counts[start].place))
            end++;
        if (end - start > 1)
            qsort_r(counts + start, end - start, sizeof *counts, by_target_order, ranks);
    }
    struct jitscope_sample_function *inlinees = function->inlinees;
    for (size_t start = 0, end = 0; start < function->inlinee_count; start = end) {
        while (end < function->inlinee_count &&
               !jitscope_sample_place_compare(inlinees[end].place, inlinees[start].place))
            arrange_function(&inlinees[end++], ranks);
        if (end - start > 1)
            qsort_r(inlinees + start, end - start, sizeof *inlinees, by_inlinee_name, ranks);
    }
}

struct jitscope_sample_arrangement jitscope_sample_arrange(struct jitscope_sample_profile *profile) {
    const struct jitscope_strings *texts = &profile->names->texts;
    struct jitscope_sample_arrangement arrangement = {
        profile, sort_strings(texts, profile->traits.hashed_names ? by_value : by_text),
        jitscope_must_allocate(texts->list.count + 1, sizeof *arrangement.ranks)};
    for (size_t i = 0; i < texts->list.count; i++)
        arrangement.ranks[arrangement.names[i]] = i;
    struct jitscope_sample_function *root = &profile->root;
    if (root->inlinee_count)
        qsort_r(root->inlinees, root->inlinee_count, sizeof *root->inlinees, by_heat, &arrangement);
    for (size_t i = 0; i < root->inlinee_count; i++)
        arrange_function(&root->inlinees[i], arrangement.ranks);
    return arrangement;
}

void jitscope_sample_arrangement_free(struct jitscope_sample_arrangement *arrangement) {
    free(arrangement->names);
    free(arrangement->ranks);
}
