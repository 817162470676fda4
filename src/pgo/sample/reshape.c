#include "pgo/sample/reshape.h"

#include "base/radix_sort.h"
#include "format/pgo/profrecord.h"
#include "pgo/sample/builder.h"
#include "pgo/sample/merge.h"

static uint64_t subtract(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

/* Totals need not be the sums of the lines, so each inlinee's is exchanged for the count of its call. */
static void add_flat(struct jitscope_sample_builder *builder,
                     const struct jitscope_sample_function *function) {
    struct jitscope_sample_function flat = {.name = function->name,
                                            .attributes = function->attributes,
                                            .total = function->total,
                                            .checksum = function->checksum};
    jitscope_sample_builder_enter(builder, flat);
    for (size_t i = 0; i < function->count_count; i++)
        jitscope_sample_builder_count(builder, function->counts[i]);
    for (size_t i = 0; i < function->inlinee_count; i++) {
        const struct jitscope_sample_function *inlinee = &function->inlinees[i];
        uint64_t calls = jitscope_sample_function_entries(inlinee);
        /* Files may give an inlinee a line that they may not give a count. */
        struct jitscope_sample_place place = {inlinee->place.line & JITSCOPE_SAMPLE_MAX_LINE,
                                              inlinee->place.discriminator};
        jitscope_sample_builder_count(builder, (struct jitscope_sample_count){place, .samples = calls});
        jitscope_sample_builder_count(
            builder, (struct jitscope_sample_count){place, JITSCOPE_SAMPLE_TARGET, inlinee->name, calls});
        flat.total = jitscope_saturating_add(subtract(flat.total, inlinee->total), calls);
    }
    jitscope_sample_builder_function(builder)->total = flat.total;
    jitscope_sample_builder_leave(builder);
    for (size_t i = 0; i < function->inlinee_count; i++)
        add_flat(builder, &function->inlinees[i]);
}

void jitscope_sample_flatten(struct jitscope_sample_profile *profile) {
    struct jitscope_sample_function *root = &profile->root;
    if (profile->traits.has_contexts) {
        for (size_t i = 0; i < root->inlinee_count; i++)
            root->inlinees[i].callers = root->inlinees[i].attributes = 0;
        jitscope_sample_function_settle(root);
        profile->traits.has_contexts = false;
        return;
    }
    struct jitscope_sample_builder builder = {0};
    for (size_t i = 0; i < root->inlinee_count; i++) {
        add_flat(&builder, &root->inlinees[i]);
        jitscope_sample_function_free(&root->inlinees[i]);
    }
    jitscope_sample_function_free(root);
    *root = jitscope_sample_builder_finish(&builder);
    for (size_t i = 0; i < root->inlinee_count; i++)
        root->inlinees[i].head = jitscope_sample_function_entries(&root->inlinees[i]);
}

/* Takes a target's samples from its line, and the line away if none are left. Returns how many it took. */
static uint64_t remove_call(struct jitscope_sample_function *caller, struct jitscope_sample_place place,
                            uint32_t name) {
    struct jitscope_sample_count *line = NULL;
    uint64_t taken = 0;
    for (size_t i = 0; i < caller->count_count; i++) {
        struct jitscope_sample_count *count = &caller->counts[i];
        if (jitscope_sample_place_compare(count->place, place))
            continue;
        if (count->kind == JITSCOPE_SAMPLE_LINE)
            line = count;
        else if (line && count->kind == JITSCOPE_SAMPLE_TARGET && count->name == name)
            taken = JITSCOPE_MIN(count->samples, line->samples);
    }
    if (!line)
        return 0;
    line->samples -= taken;
    bool is_spent = !line->samples;
    size_t kept = 0;
    for (size_t i = 0; i < caller->count_count; i++) {
        struct jitscope_sample_count count = caller->counts[i];
        if (jitscope_sample_place_compare(count.place, place) || count.kind == JITSCOPE_SAMPLE_VTABLE ||
            !(is_spent || count.name == name))
            caller->counts[kept++] = count;
    }
    caller->count_count = kept;
    return taken;
}

static void adopt(struct jitscope_sample_function *caller, struct jitscope_sample_function inlinee) {
    struct jitscope_sample_function addition = {.total = inlinee.total,
                                                .inlinees = jitscope_must_copy(&inlinee, 1, sizeof inlinee),
                                                .inlinee_count = 1};
    jitscope_sample_function_add(caller, &addition);
    caller->total = subtract(caller->total, remove_call(caller, inlinee.place, inlinee.name));
}

static struct jitscope_sample_function *find_caller(struct jitscope_sample_profile *profile,
                                                    struct jitscope_sample_callers callers) {
    if (!callers.count--)
        return NULL;
    struct jitscope_sample_function key = {.callers = jitscope_sample_callers_add(profile->names, callers),
                                           .name = callers.frames[callers.count].name};
    return jitscope_sample_function_find(&profile->root, &key);
}

/* The deepest go first, so that each has its own inlinees when it moves. Its key stays behind, for the
 * search.
 */
void jitscope_sample_nest(struct jitscope_sample_profile *profile, bool copy_to_base) {
    struct jitscope_sample_function *contexts = profile->root.inlinees;
    size_t count = profile->root.inlinee_count;
    struct jitscope_sort_item *order = jitscope_must_allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] =
            (struct jitscope_sort_item){~jitscope_sample_callers_of(profile->names, &contexts[i]).count, i};
    jitscope_must_succeed(jitscope_radix_sort(order, count));
    struct jitscope_sample_builder bases = {0};
    for (size_t i = 0; i < count; i++) {
        struct jitscope_sample_function function = contexts[order[i].index];
        struct jitscope_sample_callers callers = jitscope_sample_callers_of(profile->names, &function);
        struct jitscope_sample_function *caller = find_caller(profile, callers);
        function.callers = 0;
        if (!caller || copy_to_base)
            jitscope_sample_builder_adopt(&bases,
                                          caller ? jitscope_sample_function_copy(&function) : function);
        if (caller) {
            function.place = callers.frames[callers.count - 1].place;
            function.attributes |= copy_to_base ? JITSCOPE_SAMPLE_COPIED_TO_BASE : 0;
            adopt(caller, function);
        }
    }
    free(order);
    free(contexts);
    profile->root = jitscope_sample_builder_finish(&bases);
    profile->traits.has_contexts = false;
}

void jitscope_sample_filter(struct jitscope_sample_profile *profile,
                            bool (*keeps)(void *context, const struct jitscope_sample_function *function),
                            void *context) {
    struct jitscope_sample_function *root = &profile->root;
    size_t kept = 0;
    for (size_t i = 0; i < root->inlinee_count; i++)
        if (keeps(context, &root->inlinees[i]))
            root->inlinees[kept++] = root->inlinees[i];
        else
            jitscope_sample_function_free(&root->inlinees[i]);
    root->inlinee_count = kept;
}

struct trimmer {
    struct jitscope_sample_profile *profile;
    const struct jitscope_sample_trimming *trimming;
    struct jitscope_sample_builder shortened;
};

static bool is_warm(void *context, const struct jitscope_sample_function *function) {
    struct trimmer *trimmer = context;
    if (function->total >= trimmer->trimming->cold_below)
        return true;
    if (trimmer->trimming->merge) {
        struct jitscope_sample_callers callers =
            jitscope_sample_callers_of(trimmer->profile->names, function);
        size_t excess = subtract(callers.count + 1, trimmer->trimming->kept_frames);
        if (excess)
            callers = (struct jitscope_sample_callers){callers.frames + excess, callers.count - excess};
        struct jitscope_sample_function copy = jitscope_sample_function_copy(function);
        copy.callers = jitscope_sample_callers_add(trimmer->profile->names, callers);
        copy.attributes = 0;
        jitscope_sample_builder_adopt(&trimmer->shortened, copy);
    }
    return false;
}

static bool is_worth_keeping(void *context, const struct jitscope_sample_function *function) {
    const struct trimmer *trimmer = context;
    return !trimmer->trimming->drop || function->total >= trimmer->trimming->cold_below ||
           jitscope_sample_function_find(&trimmer->profile->root, function);
}

void jitscope_sample_trim(struct jitscope_sample_profile *profile,
                          const struct jitscope_sample_trimming *trimming) {
    struct trimmer trimmer = {profile, .trimming = trimming};
    jitscope_sample_filter(profile, is_warm, &trimmer);
    struct jitscope_sample_profile merged = {.root = jitscope_sample_builder_finish(&trimmer.shortened)};
    jitscope_sample_filter(&merged, is_worth_keeping, &trimmer);
    jitscope_sample_function_add(&profile->root, &merged.root);
}
