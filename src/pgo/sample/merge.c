#include "pgo/sample/merge.h"

#include <errno.h>

#include "base/must.h"
#include "format/pgo/profrecord.h"

static unsigned add(uint64_t *sum, uint64_t samples) {
    if (!__builtin_add_overflow(*sum, samples, sum))
        return 0;
    *sum = UINT64_MAX;
    return JITSCOPE_SAMPLE_OVERFLOWED;
}

static unsigned multiply(uint64_t *samples, uint64_t weight) {
    if (!__builtin_mul_overflow(*samples, weight, samples))
        return 0;
    *samples = UINT64_MAX;
    return JITSCOPE_SAMPLE_OVERFLOWED;
}

/* Returns the array with room for `extra` more items, which `count` then includes. */
static void *grow(void *items, uint32_t *count, size_t extra, size_t item_size) {
    if (__builtin_add_overflow(*count, extra, count))
        jitscope_must_give_up();
    return jitscope_must_have(reallocarray(items, *count, item_size));
}

/* These two add up what both sides have, and gather the rest at the start of the source's array. That is then
 * merged in from the end, in place. */
static unsigned add_counts(struct jitscope_sample_function *sum, struct jitscope_sample_function *source) {
    unsigned troubles = 0;
    size_t fresh = 0, old = sum->count_count;
    for (size_t i = 0, at = 0; i < source->count_count; i++) {
        int order = 1;
        while (at < old && (order = jitscope_sample_count_compare(&sum->counts[at], &source->counts[i])) < 0)
            at++;
        if (order == 0)
            troubles |= add(&sum->counts[at++].samples, source->counts[i].samples);
        else
            source->counts[fresh++] = source->counts[i];
    }
    if (fresh)
        sum->counts = grow(sum->counts, &sum->count_count, fresh, sizeof *sum->counts);
    for (size_t at = old + fresh; fresh;) {
        bool is_old =
            old && jitscope_sample_count_compare(&sum->counts[old - 1], &source->counts[fresh - 1]) > 0;
        sum->counts[--at] = is_old ? sum->counts[--old] : source->counts[--fresh];
    }
    return troubles;
}

/* The first inlinee from `from` on that is not before `key`. Strides double, since a profile of one small run
 * may be added to one of a million functions. */
static size_t skip_to(const struct jitscope_sample_function *function, size_t from,
                      const struct jitscope_sample_function *key) {
    for (size_t stride = 1; stride;) {
        if (from + stride <= function->inlinee_count &&
            jitscope_sample_function_compare(&function->inlinees[from + stride - 1], key) < 0) {
            from += stride;
            stride *= 2;
        } else {
            stride /= 2;
        }
    }
    return from;
}

/* Each function's arrays lie anywhere, and waiting for them is most of the time that adding takes. */
static void fetch_ahead(const struct jitscope_sample_function *function, size_t index) {
    if (index < function->inlinee_count) {
        __builtin_prefetch(function->inlinees[index].counts);
        __builtin_prefetch(function->inlinees[index].inlinees);
    }
}

static unsigned add_inlinees(struct jitscope_sample_function *sum, struct jitscope_sample_function *source) {
    unsigned troubles = 0;
    size_t fresh = 0, old = sum->inlinee_count;
    for (size_t i = 0, at = 0; i < source->inlinee_count; i++) {
        struct jitscope_sample_function *inlinee = &source->inlinees[i];
        at = skip_to(sum, at, inlinee);
        fetch_ahead(sum, at + 1);
        fetch_ahead(source, i + 1);
        if (at < old && jitscope_sample_function_compare(&sum->inlinees[at], inlinee) == 0)
            troubles |= jitscope_sample_function_add(&sum->inlinees[at++], inlinee);
        else
            source->inlinees[fresh++] = *inlinee;
    }
    if (fresh)
        sum->inlinees = grow(sum->inlinees, &sum->inlinee_count, fresh, sizeof *sum->inlinees);
    for (size_t at = old + fresh; fresh;) {
        bool is_old = old && jitscope_sample_function_compare(&sum->inlinees[old - 1],
                                                              &source->inlinees[fresh - 1]) > 0;
        sum->inlinees[--at] = is_old ? sum->inlinees[--old] : source->inlinees[--fresh];
    }
    source->inlinee_count = 0;
    return troubles;
}

unsigned jitscope_sample_function_add(struct jitscope_sample_function *sum,
                                      struct jitscope_sample_function *source) {
    unsigned troubles = JITSCOPE_SAMPLE_MISMATCHED;
    fetch_ahead(sum, 0);
    fetch_ahead(source, 0);
    if (!sum->checksum)
        sum->checksum = source->checksum;
    if (!source->checksum || source->checksum == sum->checksum)
        troubles = source->troubles | add(&sum->total, source->total) | add(&sum->head, source->head) |
                   add_counts(sum, source) | add_inlinees(sum, source);
    jitscope_sample_function_free(source);
    sum->troubles |= troubles;
    return troubles;
}

static int by_count_order(const void *left, const void *right) {
    return jitscope_sample_count_compare(left, right);
}

/* Files have their places in order, and only the few targets of each out of it. Insertion is quickest for
 * that, and gives way to qsort when it turns out to be much work. */
static void sort_counts(struct jitscope_sample_count *counts, size_t count) {
    enum { MOVES_PER_COUNT = 8 };
    for (size_t i = 1, moves = 0; i < count; i++) {
        if (moves > MOVES_PER_COUNT * count) {
            qsort(counts, count, sizeof *counts, by_count_order);
            return;
        }
        struct jitscope_sample_count moving = counts[i];
        size_t at = i;
        for (; at && jitscope_sample_count_compare(&counts[at - 1], &moving) > 0; at--, moves++)
            counts[at] = counts[at - 1];
        counts[at] = moving;
    }
}

static void settle_counts(struct jitscope_sample_function *function) {
    struct jitscope_sample_count *counts = function->counts;
    sort_counts(counts, function->count_count);
    size_t kept = 1;
    for (size_t i = 1; i < function->count_count; i++)
        if (jitscope_sample_count_compare(&counts[kept - 1], &counts[i]) == 0)
            function->troubles |= add(&counts[kept - 1].samples, counts[i].samples);
        else
            counts[kept++] = counts[i];
    function->count_count = kept;
}

struct inlinee_key {
    uint64_t place;
    uint32_t name, index;
};

/* Stable, so that the first of a kind gives the checksum and the attributes. */
static int by_inlinee_key(const void *left, const void *right) {
    const struct inlinee_key *a = left, *b = right;
    return a->place != b->place ? JITSCOPE_COMPARE(a->place, b->place)
                                : JITSCOPE_COMPARE(jitscope_table_pair(a->name, a->index),
                                                   jitscope_table_pair(b->name, b->index));
}

/* Adds the rest to the first, in pairs: one by one, many small ones would take quadratic time. The first's
 * checksum decides for all. */
static void add_up(struct jitscope_sample_function *inlinees, const struct inlinee_key *keys, size_t count) {
    struct jitscope_sample_function *first = &inlinees[keys[0].index];
    for (size_t i = 1; i < count; i++) {
        struct jitscope_sample_function *other = &inlinees[keys[i].index];
        first->checksum = first->checksum ? first->checksum : other->checksum;
        if (other->checksum && other->checksum != first->checksum)
            jitscope_sample_function_add(first, other);
    }
    for (size_t stride = 1; stride < count; stride *= 2)
        for (size_t i = 0; i + stride < count; i += 2 * stride)
            jitscope_sample_function_add(&inlinees[keys[i].index], &inlinees[keys[i + stride].index]);
}

static void settle_inlinees(struct jitscope_sample_function *function) {
    struct jitscope_sample_function *inlinees = function->inlinees;
    size_t count = function->inlinee_count, ordered = 1;
    while (ordered < count &&
           jitscope_sample_function_compare(&inlinees[ordered - 1], &inlinees[ordered]) < 0)
        ordered++;
    if (ordered == count)
        return;
    struct inlinee_key *keys = jitscope_must_allocate(count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = (struct inlinee_key){jitscope_sample_place_key(inlinees[i].place), inlinees[i].name, i};
    qsort(keys, count, sizeof *keys, by_inlinee_key);
    function->inlinees = jitscope_must_allocate(count, sizeof *inlinees);
    function->inlinee_count = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && keys[end].place == keys[start].place && keys[end].name == keys[start].name)
            end++;
        add_up(inlinees, keys + start, end - start);
        function->troubles |= inlinees[keys[start].index].troubles;
        function->inlinees[function->inlinee_count++] = inlinees[keys[start].index];
    }
    free(keys);
    free(inlinees);
}

void jitscope_sample_function_settle(struct jitscope_sample_function *function) {
    for (size_t i = 0; i < function->inlinee_count; i++)
        function->troubles |= function->inlinees[i].troubles;
    if (function->count_count > 1)
        settle_counts(function);
    if (function->inlinee_count > 1)
        settle_inlinees(function);
}

void jitscope_sample_function_scale(struct jitscope_sample_function *function, uint64_t weight) {
    function->troubles |= multiply(&function->total, weight) | multiply(&function->head, weight);
    for (size_t i = 0; i < function->count_count; i++)
        function->troubles |= multiply(&function->counts[i].samples, weight);
    for (size_t i = 0; i < function->inlinee_count; i++) {
        jitscope_sample_function_scale(&function->inlinees[i], weight);
        function->troubles |= function->inlinees[i].troubles;
    }
}

int jitscope_sample_profiles_check(const struct jitscope_sample_profile *a,
                                   const struct jitscope_sample_profile *b, const char *verb,
                                   struct jitscope_error *error) {
    if (!a->root.inlinee_count || !b->root.inlinee_count)
        return 0;
    if (a->traits.has_probes != b->traits.has_probes)
        return jitscope_error_set(
            error, -EINVAL,
            "cannot %s probe-based profile with non-probe-based profile: only one of the "
            "programs was built with -fpseudo-probe-for-profiling",
            verb);
    if (a->traits.has_contexts != b->traits.has_contexts)
        return jitscope_error_set(error, -EINVAL,
                                  "cannot %s CS profile with non-CS profile; first convert the one that has "
                                  "contexts, with --convert-sample-profile-layout",
                                  verb);
    return 0;
}

void jitscope_sample_profile_add(struct jitscope_sample_profile *sum,
                                 struct jitscope_sample_profile *source) {
    if (!sum->root.inlinee_count) {
        jitscope_sample_function_free(&sum->root);
        sum->root = source->root;
        sum->traits = source->traits;
        source->root = (struct jitscope_sample_function){0};
    } else if (source->root.inlinee_count) {
        jitscope_sample_function_add(&sum->root, &source->root);
        sum->traits.flow_sensitive |= source->traits.flow_sensitive;
        sum->traits.preinlined |= source->traits.preinlined;
        sum->traits.unique_names |= source->traits.unique_names;
    }
    if (!sum->symbols.list.count) {
        jitscope_strings_free(&sum->symbols);
        sum->symbols = source->symbols;
        source->symbols = (struct jitscope_strings){0};
    }
    for (size_t i = 0; i < source->symbols.list.count; i++) {
        const struct jitscope_string *symbol = &source->symbols.list.items[i];
        jitscope_must_have_number(jitscope_strings_add(&sum->symbols, symbol->text, symbol->size));
    }
    jitscope_sample_profile_free(source);
}
