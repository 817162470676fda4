#include "profiler/report/grouping.h"

#include "base/must.h"
#include "base/text.h"
#include "format/profiler/code.h"
#include "profiler/report/numbering.h"

/* ---- Candidates ---- */

static void extend(struct jitscope_candidate *candidate, const char *file, uint32_t line) {
    if (!file || !*file || file == candidate->function->file)
        candidate->last_line = JITSCOPE_MAX(candidate->last_line, line);
}

static void add_code(struct jitscope_candidate *candidate, const struct jitscope_compilation *compilation) {
    if (compilation->route == JITSCOPE_ROUTE_BINARY && *compilation->build_id)
        candidate->build_id = compilation->build_id;
    if (jitscope_compilation_is_bytecode(compilation))
        candidate->bytecode_size = compilation->size;
    const struct jitscope_code *code = compilation->details ? &compilation->details->code : NULL;
    for (size_t i = 0; code && i < code->line_count; i++)
        if (!code->lines[i].inline_call)
            extend(candidate, jitscope_code_line_file(code, &code->lines[i]), code->lines[i].line);
}

static struct jitscope_candidate *describe(struct jitscope_strings *stems,
                                           const struct jitscope_recording *recording,
                                           const struct jitscope_row *rows) {
    struct jitscope_candidate *candidates =
        jitscope_must_allocate(recording->functions.count + 1, sizeof *candidates);
    struct jitscope_buffer stem = {0};
    for (size_t i = 0; i < recording->functions.count; i++) {
        const struct jitscope_function *function = &recording->functions.items[i];
        jitscope_buffer_clear(&stem);
        enum jitscope_name_kind naming = jitscope_unnamed_stem(function->name, &stem);
        candidates[i] = (struct jitscope_candidate){
            .function = function,
            .stem = jitscope_must_have(stem.failed ? NULL
                                                   : jitscope_strings_intern(stems, (const char *)stem.data)),
            .group = JITSCOPE_NONE,
            .column = function->column,
            .last_line = function->line,
            .naming = naming,
            .has_samples = rows[i].total > 0,
            .is_hot = jitscope_recording_samples(recording, rows[i].total) >= JITSCOPE_HOT_SAMPLES};
    }
    jitscope_buffer_free(&stem);
    for (size_t i = 0; i < recording->compilations.count; i++)
        add_code(&candidates[recording->compilations.items[i].function], &recording->compilations.items[i]);
    for (size_t i = 0; i < recording->frames.count; i++) {
        const struct jitscope_frame *frame = &recording->frames.items[i];
        extend(&candidates[frame->function], frame->file, frame->line);
    }
    return candidates;
}

/* A name that a runtime infers goes to another function when one is added beside it. If a file shows that of
 * any function, all that have the name there count as anonymous. */
static void drop_inferred_names(struct jitscope_grouped *grouped) {
    static const char no_stem[] = "";
    struct jitscope_table inferred = {0};
    for (int is_listed = 0; is_listed < 2; is_listed++)
        for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
            for (size_t i = 0; i < grouped->recordings[side]->functions.count; i++) {
                struct jitscope_candidate *it = &grouped->candidates[side][i];
                const struct jitscope_file_pair *file = &grouped->files.items[it->file];
                if (!jitscope_file_pair_is_mapped(file))
                    continue;
                const struct jitscope_snippet *snippet =
                    jitscope_source_outline_snippet(&file->outlines[side], it->function->line, it->column);
                uint64_t key = jitscope_hash_u64((uintptr_t)it->stem) ^ it->file;
                if (!is_listed && snippet && (snippet->lacks_name || it->naming == JITSCOPE_ANONYMOUS)) {
                    jitscope_must_succeed(jitscope_table_put(&inferred, key, true));
                } else if (is_listed && jitscope_table_get(&inferred, key)) {
                    it->stem = no_stem;
                    it->naming = JITSCOPE_ANONYMOUS;
                }
            }
    jitscope_table_free(&inferred);
}

/* ---- Groups ---- */

/* A binary may have been built in another folder, or under another name. */
enum module_part { WHOLE_PATH, BASE_NAME, NO_MODULE, LEFT_OVER };

static uint64_t key_of(const struct jitscope_candidate *candidate, enum module_part part) {
    const char *module = candidate->function->module;
    uint64_t key = jitscope_hash_u64(jitscope_hash_u64((uintptr_t)candidate->stem) ^ candidate->file);
    if (part == NO_MODULE)
        return key;
    return jitscope_hash_u64(key + candidate->function->kind) ^
           jitscope_hash_text(part == BASE_NAME ? jitscope_text_base_name(module) : module);
}

/* A module that both recordings have is not another one under a new name. */
static struct jitscope_table find_common_modules(const struct jitscope_grouped *grouped) {
    struct jitscope_table sides = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        const char *last = NULL;
        for (size_t i = 0; i < grouped->recordings[side]->functions.count; i++) {
            const char *module = grouped->candidates[side][i].function->module;
            if (module != last)
                jitscope_must_succeed(
                    jitscope_table_put(&sides, jitscope_hash_text(module),
                                       jitscope_table_get(&sides, jitscope_hash_text(module)) | 1U << side));
            last = module;
        }
    }
    return sides;
}

enum { BOTH_SIDES = 1 << JITSCOPE_OLD | 1 << JITSCOPE_NEW };

static bool takes_part(const struct jitscope_candidate *candidate, enum module_part part,
                       const struct jitscope_table *modules) {
    if (candidate->group != JITSCOPE_NONE)
        return false;
    return part == WHOLE_PATH || part == LEFT_OVER || *candidate->function->file ||
           jitscope_table_get(modules, jitscope_hash_text(candidate->function->module)) != BOTH_SIDES;
}

static void group_by(struct jitscope_grouped *grouped, enum module_part part,
                     const struct jitscope_table *modules) {
    struct jitscope_table sides = {0}, numbers = {0};
    for (int is_counted = 0; is_counted < 2; is_counted++)
        for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
            for (size_t i = 0; i < grouped->recordings[side]->functions.count; i++) {
                struct jitscope_candidate *it = &grouped->candidates[side][i];
                if (!takes_part(it, part, modules))
                    continue;
                uint64_t key = key_of(it, part), seen = jitscope_table_get(&sides, key);
                if (!is_counted)
                    jitscope_must_succeed(jitscope_table_put(&sides, key, seen | 1U << side));
                else if (seen == BOTH_SIDES || part == LEFT_OVER)
                    it->group = grouped->group_count + jitscope_number_of(&numbers, key) - 1;
            }
    grouped->group_count += (uint32_t)numbers.count;
    jitscope_table_free(&sides);
    jitscope_table_free(&numbers);
}

static int compare_groups(const struct jitscope_candidate *a, const struct jitscope_candidate *b) {
    return JITSCOPE_COMPARE(jitscope_table_pair(a->file, a->group), jitscope_table_pair(b->file, b->group));
}

static int compare_candidates(const void *left, const void *right) {
    const struct jitscope_candidate *a = *(struct jitscope_candidate *const *)left,
                                    *b = *(struct jitscope_candidate *const *)right;
    int order = compare_groups(a, b);
    order = order ? order : JITSCOPE_COMPARE(jitscope_candidate_place(a), jitscope_candidate_place(b));
    return order ? order : strverscmp(a->function->name, b->function->name);
}

/* Takes the next group off the front. */
static struct jitscope_candidates take_group(struct jitscope_candidates *rest) {
    size_t count = 1;
    while (count < rest->count && compare_groups(rest->items[0], rest->items[count]) == 0)
        count++;
    struct jitscope_candidates group = jitscope_candidates_part(*rest, 0, count);
    *rest = jitscope_candidates_part(*rest, count, rest->count);
    return group;
}

static void list_groups(struct jitscope_grouped *grouped) {
    struct jitscope_candidates rest[JITSCOPE_SIDES];
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        rest[side].count = grouped->recordings[side]->functions.count;
        rest[side].items = grouped->sorted[side] =
            jitscope_must_allocate(rest[side].count + 1, sizeof(void *));
        for (size_t i = 0; i < rest[side].count; i++)
            rest[side].items[i] = &grouped->candidates[side][i];
        JITSCOPE_ARRAY_SORT(&rest[side], compare_candidates);
    }
    while (rest[JITSCOPE_OLD].count && rest[JITSCOPE_NEW].count) {
        int order = compare_groups(rest[JITSCOPE_OLD].items[0], rest[JITSCOPE_NEW].items[0]);
        struct jitscope_namesakes group = {0};
        if (order <= 0)
            group.sides[JITSCOPE_OLD] = take_group(&rest[JITSCOPE_OLD]);
        if (order >= 0)
            group.sides[JITSCOPE_NEW] = take_group(&rest[JITSCOPE_NEW]);
        if (order == 0)
            JITSCOPE_MUST_APPEND(&grouped->groups, group);
    }
}

struct jitscope_grouped
jitscope_grouped_make(const struct jitscope_selection *const selections[JITSCOPE_SIDES],
                      struct jitscope_row *const rows[JITSCOPE_SIDES]) {
    struct jitscope_grouped grouped = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        grouped.recordings[side] = selections[side]->recording;
        grouped.candidates[side] = describe(&grouped.stems, grouped.recordings[side], rows[side]);
    }
    grouped.files = jitscope_file_pairs_make(grouped.recordings, grouped.candidates);
    drop_inferred_names(&grouped);
    struct jitscope_table modules = find_common_modules(&grouped);
    for (enum module_part part = WHOLE_PATH; part <= LEFT_OVER; part++)
        group_by(&grouped, part, &modules);
    jitscope_table_free(&modules);
    list_groups(&grouped);
    return grouped;
}

void jitscope_grouped_free(struct jitscope_grouped *grouped) {
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        free(grouped->candidates[side]);
        free(grouped->sorted[side]);
    }
    jitscope_file_pairs_free(&grouped->files);
    free(grouped->groups.items);
    jitscope_strings_free(&grouped->stems);
}
