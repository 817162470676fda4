#include "profiler/report/counts.h"

#include <errno.h>
#include <inttypes.h>

#include <jitscope/profile.h>

#include "base/must.h"
#include "base/text.h"
#include "format/pgo/profrecord.h"
#include "object/demangle.h"
#include "profiler/report/numbering.h"

/* LLVM marks the records of its second, context-sensitive pass with this bit of their hash. */
#define CONTEXT_SENSITIVE_HASH (UINT64_C(1) << 60)

/* Sizes are counted in buckets: one more than a power of two stands for all sizes up to the next. */
enum { FIRST_SIZE_BUCKET = 9, LAST_SIZE_BUCKET = 513 };

struct candidate {
    const struct jitscope_profile_record *record;
    const char *name; /* as a recording spells it */
    const char *file; /* of a local function, or "" */
};

struct loader {
    struct jitscope_recording *recording;
    struct jitscope_profile *profile;
    struct jitscope_counts counts;
    struct jitscope_error *error;
    JITSCOPE_ARRAY(struct candidate) candidates; /* by name */
    struct jitscope_table functions_named;       /* how many of the recording's functions have each name */
    struct jitscope_table module_votes;          /* how many undoubted matches each module has */
};

static const char *intern(struct loader *loader, char *text) {
    const char *kept =
        jitscope_must_have(jitscope_strings_intern(&loader->recording->texts, jitscope_must_have(text)));
    free(text);
    return kept;
}

static void add_note(struct loader *loader, char *sentence) {
    JITSCOPE_MUST_APPEND(&loader->recording->notes, intern(loader, sentence));
}

static void on_message(void *context, enum jitscope_profile_severity severity, const char *message) {
    struct loader *loader = context;
    if (severity == JITSCOPE_PROFILE_ERROR)
        jitscope_error_set(loader->error, -EINVAL, "%s", message);
    else
        add_note(loader, jitscope_must_format("%s", message));
}

/* ---- One record's figures ---- */

/* LLVM spells a local function "file;name", or before version 17 "file:name". */
static const char *symbol_in(const char *record_name) {
    const char *separator = strrchr(record_name, ';');
    if (!separator && !strstr(record_name, "::") && !strchr(record_name, '['))
        separator = strrchr(record_name, ':');
    return separator ? separator + 1 : record_name;
}

static char *target_label(const struct loader *loader, uint64_t hash) {
    const char *name;
    if (jitscope_profile_find_name(loader->profile, hash, &name) < 0)
        return jitscope_must_format("[unknown]");
    return jitscope_demangle_function(symbol_in(name));
}

static char *size_label(uint64_t size) {
    if (size == UINT64_MAX)
        return jitscope_must_format("other");
    if (size == LAST_SIZE_BUCKET)
        return jitscope_must_format("%d+", LAST_SIZE_BUCKET);
    if (size >= FIRST_SIZE_BUCKET && size < LAST_SIZE_BUCKET && __builtin_popcountll(size - 1) == 1)
        return jitscope_must_format("%" PRIu64 "-%" PRIu64, size, 2 * (size - 1) - 1);
    return jitscope_must_format("%" PRIu64, size);
}

static int compare_sums(const void *left, const void *right) {
    const struct jitscope_table_entry *a = left, *b = right;
    return a->value != b->value ? JITSCOPE_COMPARE(b->value, a->value) : JITSCOPE_COMPARE(a->key, b->key);
}

static struct jitscope_top_values top_values(struct loader *loader,
                                             const struct jitscope_profile_record *record,
                                             enum jitscope_profile_value_kind kind) {
    struct jitscope_top_values top = {0};
    struct jitscope_table sums = {0};
    for (size_t s = 0; s < record->kinds[kind].site_count; s++) {
        const struct jitscope_profile_site *site = &record->kinds[kind].sites[s];
        for (size_t i = 0; i < site->value_count; i++) {
            top.total = jitscope_saturating_add(top.total, site->values[i].count);
            if (site->values[i].count)
                jitscope_add_to_total(&sums, site->values[i].value, site->values[i].count);
        }
    }
    if (sums.count)
        qsort(sums.entries, sums.capacity, sizeof *sums.entries, compare_sums);
    for (; top.count < JITSCOPE_MIN(sums.count, JITSCOPE_TOP_VALUES); top.count++) {
        uint64_t value = sums.entries[top.count].key;
        top.items[top.count].label = intern(
            loader, kind == JITSCOPE_PROFILE_CALL_TARGETS ? target_label(loader, value) : size_label(value));
        top.items[top.count].count = sums.entries[top.count].value;
    }
    jitscope_table_free(&sums);
    return top;
}

/* In other profiles the first counter belongs to some edge, and the entry count needs the function's IR. */
static bool counts_entries(unsigned flags) {
    if (flags & JITSCOPE_PROFILE_BYTE_COVERAGE)
        return false;
    return !(flags & JITSCOPE_PROFILE_IR) || (flags & JITSCOPE_PROFILE_ENTRY_FIRST);
}

static void attach(struct loader *loader, uint32_t function, const struct jitscope_profile_record *record) {
    struct jitscope_function_counts counts = {
        counts_entries(jitscope_profile_get_flags(loader->profile)),
        record->counters[0],
        top_values(loader, record, JITSCOPE_PROFILE_CALL_TARGETS),
        top_values(loader, record, JITSCOPE_PROFILE_MEMOP_SIZES),
    };
    void *kept = jitscope_must_have(jitscope_arena_copy(&loader->counts.arena, &counts, sizeof counts));
    jitscope_must_succeed(jitscope_table_put(&loader->counts.by_function, function, (uintptr_t)kept));
}

/* ---- Which record is whose ---- */

static int compare_candidates(const void *left, const void *right) {
    return JITSCOPE_COMPARE((uintptr_t)((const struct candidate *)left)->name,
                            (uintptr_t)((const struct candidate *)right)->name);
}

static void list_candidates(struct loader *loader, const struct jitscope_profile_record *const *records,
                            size_t count) {
    bool has_second_pass = jitscope_profile_get_flags(loader->profile) & JITSCOPE_PROFILE_CONTEXT_SENSITIVE;
    for (size_t i = 0; i < count; i++) {
        if (has_second_pass && (records[i]->hash & CONTEXT_SENSITIVE_HASH))
            continue;
        const char *whole = records[i]->name, *symbol = symbol_in(whole);
        const char *name = intern(loader, jitscope_demangle_function(symbol));
        const char *file = intern(loader, strndup(whole, symbol == whole ? 0 : (size_t)(symbol - whole) - 1));
        JITSCOPE_MUST_APPEND(&loader->candidates,
                             (struct candidate){records[i], name, jitscope_text_base_name(file)});
    }
    JITSCOPE_ARRAY_SORT(&loader->candidates, compare_candidates);
}

enum fit { FIT_NONE, FIT_BY_NAME, FIT_BY_FILE };

static enum fit fit_of(const struct candidate *candidate, const struct jitscope_function *function) {
    const char *file = jitscope_text_base_name(function->file);
    if (!*candidate->file || !*file)
        return FIT_BY_NAME;
    if (strcmp(candidate->file, file) == 0)
        return FIT_BY_FILE;
    /* A record names the file that was compiled, while the function may be written in a header. */
    const char *ours = strrchr(file, '.'), *theirs = strrchr(candidate->file, '.');
    return ours && theirs && strcmp(ours, theirs) == 0 ? FIT_NONE : FIT_BY_NAME;
}

struct match {
    const struct jitscope_profile_record *record; /* NULL if none fits, or several fit equally well */
    enum fit fit;
};

static struct match best_match(const struct loader *loader, const struct jitscope_function *function) {
    const struct candidate *first = loader->candidates.items, key = {.name = function->name};
    const struct candidate *it =
        first ? bsearch(&key, first, loader->candidates.count, sizeof key, compare_candidates) : NULL;
    struct match best = {NULL, FIT_NONE};
    while (it && it > first && it[-1].name == function->name)
        it--;
    for (; it && it < first + loader->candidates.count && it->name == function->name; it++) {
        enum fit fit = fit_of(it, function);
        if (fit != FIT_NONE && fit >= best.fit)
            best = (struct match){fit > best.fit ? it->record : NULL, fit};
    }
    return best;
}

/* A function's claim to a record. Where several claim one, such as the `main` of a JIT and that of the
 * program it runs, a matching file wins, and then the module in which most of the profile's other functions
 * were found. */
struct claim {
    struct match match;
    uint32_t function;
    uint64_t votes;
};

static int compare_strength(const struct claim *a, const struct claim *b) {
    return a->match.fit != b->match.fit ? JITSCOPE_COMPARE(b->match.fit, a->match.fit)
                                        : JITSCOPE_COMPARE(b->votes, a->votes);
}

static int compare_claims(const void *left, const void *right) {
    const struct claim *a = left, *b = right;
    int order = JITSCOPE_COMPARE((uintptr_t)a->match.record, (uintptr_t)b->match.record);
    return order ? order : compare_strength(a, b);
}

/* Returns how many functions were left without counts because their record is in doubt. */
static size_t match_functions(struct loader *loader) {
    const struct jitscope_function *functions = loader->recording->functions.items;
    JITSCOPE_ARRAY(struct claim) claims = {0};
    size_t doubts = 0;
    for (uint32_t i = 0; i < loader->recording->functions.count; i++)
        jitscope_add_to_total(&loader->functions_named, (uintptr_t)functions[i].name, 1);
    for (uint32_t i = 0; i < loader->recording->functions.count; i++) {
        struct match match = best_match(loader, &functions[i]);
        doubts += match.fit != FIT_NONE && !match.record;
        if (!match.record)
            continue;
        JITSCOPE_MUST_APPEND(&claims, (struct claim){match, i, 0});
        if (jitscope_table_get(&loader->functions_named, (uintptr_t)functions[i].name) == 1)
            jitscope_add_to_total(&loader->module_votes, (uintptr_t)functions[i].module, 1);
    }
    for (size_t i = 0; i < claims.count; i++)
        claims.items[i].votes =
            jitscope_table_get(&loader->module_votes, (uintptr_t)functions[claims.items[i].function].module);
    JITSCOPE_ARRAY_SORT(&claims, compare_claims);
    for (size_t i = 0; i < claims.count; i++) {
        const struct claim *claim = &claims.items[i];
        if (i && claim[-1].match.record == claim->match.record)
            continue;
        if (i + 1 < claims.count && compare_claims(claim, claim + 1) == 0)
            doubts++;
        else
            attach(loader, claim->function, claim->match.record);
    }
    free(claims.items);
    return doubts;
}

static void explain(struct loader *loader, const char *path, size_t doubts) {
    unsigned flags = jitscope_profile_get_flags(loader->profile);
    if (doubts)
        add_note(loader,
                 jitscope_must_format("Counts are left out for %zu of the names in %s, which fit several "
                                      "functions or several records.",
                                      doubts, path));
    else if (!loader->counts.by_function.count)
        add_note(loader, jitscope_must_format("No function of %s is in this recording.", path));
    if (flags & JITSCOPE_PROFILE_BYTE_COVERAGE)
        add_note(loader, jitscope_must_format("%s says what ran, but not how often.", path));
    else if (!counts_entries(flags))
        add_note(loader, jitscope_must_format("%s has no entry counts. To get them, instrument with -mllvm "
                                              "-pgo-instrument-entry, or with -fprofile-instr-generate.",
                                              path));
}

int jitscope_counts_load(const char *path, struct jitscope_recording *recording, struct jitscope_error *error,
                         struct jitscope_counts *counts_out) {
    struct loader loader = {.recording = recording, .error = error};
    struct jitscope_profile_options options = {sizeof options, .log = on_message, .log_context = &loader};
    jitscope_must_succeed(jitscope_profile_create(&options, &loader.profile));
    jitscope_error_set(error, -ENOMEM, "%s does not fit in memory", path);
    const struct jitscope_profile_record *const *records;
    size_t record_count;
    int result = jitscope_profile_add_file(loader.profile, path, 1);
    if (result == 0)
        result = jitscope_profile_list(loader.profile, &records, &record_count);
    if (result == 0) {
        list_candidates(&loader, records, record_count);
        explain(&loader, path, match_functions(&loader));
        *counts_out = loader.counts;
    }
    free(loader.candidates.items);
    jitscope_table_free(&loader.functions_named);
    jitscope_table_free(&loader.module_votes);
    jitscope_profile_destroy(loader.profile);
    return result;
}

void jitscope_counts_free(struct jitscope_counts *counts) {
    jitscope_table_free(&counts->by_function);
    jitscope_arena_free(&counts->arena);
}

static json_t *values_json(const struct jitscope_top_values *values) {
    json_t *object = json_object(), *top = json_array();
    for (size_t i = 0; i < values->count; i++) {
        json_t *item = json_object();
        jitscope_json_set(item, "value", jitscope_json_text(values->items[i].label));
        jitscope_json_set_count(item, "count", values->items[i].count);
        jitscope_json_append(top, item);
    }
    jitscope_json_set_count(object, "total", values->total);
    jitscope_json_set(object, "top", top);
    return object;
}

json_t *jitscope_counts_json(const struct jitscope_function_counts *counts) {
    json_t *object = json_object();
    if (counts->has_entries)
        jitscope_json_set_count(object, "entries", counts->entries);
    jitscope_json_set(object, "call_targets", values_json(&counts->targets));
    jitscope_json_set(object, "sizes", values_json(&counts->sizes));
    return object;
}
