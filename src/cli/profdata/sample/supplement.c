#include "cli/profdata/sample/supplement.h"

#include <limits.h>
#include <md5.h>

#include "base/must.h"
#include "cli/command/messages.h"
#include "pgo/sample/rename.h"
#include "pgo/sample/summary.h"

/* A scaled function's largest count is this many times the threshold. */
enum { MARGIN = 3 };

/* What is known of one name of the sample profile. */
struct sampled_name {
    struct jitscope_profile_record *record; /* the instrumented function of that name */
    bool is_global, is_ambiguous;
    uint64_t entries, max_count; /* over all its copies, with the inlinees that have no record */
};

struct thresholds {
    uint64_t hot, cold;
};

struct supplementer {
    const struct jitscope_supplement *options;
    struct jitscope_sample_profile samples;
    struct sampled_name *names; /* by number; the first takes what has no record */
    bool has_unique_names;
    struct thresholds sampled, counted;
    struct jitscope_arena *arena;
};

/* The file's MD5 as one decimal number. */
static void append_unique_suffix(struct jitscope_buffer *name, const char *file, size_t file_size) {
    MD5_CTX context;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)file, file_size);
    MD5Final(digest, &context);
    __uint128_t number = 0;
    for (size_t i = 0; i < sizeof digest; i++)
        number = number << CHAR_BIT | digest[i];
    char digits[sizeof "340282366920938463463374607431768211455"] = "", *start = digits + sizeof digits - 1;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    jitscope_buffer_printf(name, JITSCOPE_SAMPLE_UNIQUE_SUFFIX "%s", start);
}

/* An instrumented static function is "file;name", or before LLVM 18 "file:name". In the samples it has its
 * symbol, and only one of the two builds may have had -funique-internal-linkage-names. */
static uint32_t find_static_name(const struct supplementer *supplementer, const char *full_name) {
    const char *separator = strchr(full_name, ';') ? strchr(full_name, ';') : strchr(full_name, ':');
    if (!separator)
        return 0;
    const char *symbol = separator + 1, *suffix = strstr(symbol, JITSCOPE_SAMPLE_UNIQUE_SUFFIX);
    struct jitscope_buffer name = {0};
    jitscope_buffer_printf(
        &name, "%.*s",
        (int)(suffix && !supplementer->has_unique_names ? (size_t)(suffix - symbol) : strlen(symbol)),
        symbol);
    if (!suffix && supplementer->has_unique_names)
        append_unique_suffix(&name, full_name, separator - full_name);
    uint32_t number =
        jitscope_sample_name_find(&supplementer->samples, jitscope_must_have(name.data), name.size);
    jitscope_buffer_free(&name);
    return number;
}

static void match_record(struct supplementer *supplementer, struct jitscope_profile_record *record) {
    uint32_t number = jitscope_sample_name_find(&supplementer->samples, record->name, strlen(record->name));
    if (number) {
        supplementer->names[number] = (struct sampled_name){record, .is_global = true};
        return;
    }
    number = find_static_name(supplementer, record->name);
    struct sampled_name *name = &supplementer->names[number];
    if (!number || name->is_global)
        return;
    name->is_ambiguous |= name->record != NULL;
    name->record = name->is_ambiguous ? NULL : record;
}

/* Nothing says which of two records with one name the samples are of. */
static void match_records(struct supplementer *supplementer,
                          const struct jitscope_profile_record *const *records, size_t count) {
    for (size_t i = 0; i < count; i++)
        if ((i == 0 || strcmp(records[i - 1]->name, records[i]->name) != 0) &&
            (i + 1 == count || strcmp(records[i + 1]->name, records[i]->name) != 0))
            match_record(supplementer, (struct jitscope_profile_record *)records[i]);
}

/* An inlinee with no record was inlined before instrumentation too, and is part of its `owner`. */
static void add_samples(struct supplementer *supplementer, const struct jitscope_sample_function *function,
                        struct sampled_name *owner, uint64_t entries) {
    if (supplementer->names[function->name].record) {
        owner = &supplementer->names[function->name];
        owner->entries = jitscope_saturating_add(owner->entries, entries);
    }
    for (size_t i = 0; i < function->count_count; i++)
        if (function->counts[i].kind == JITSCOPE_SAMPLE_LINE)
            owner->max_count = JITSCOPE_MAX(owner->max_count, function->counts[i].samples);
    for (size_t i = 0; i < function->inlinee_count; i++)
        add_samples(supplementer, &function->inlinees[i], owner,
                    jitscope_sample_function_entries(&function->inlinees[i]));
}

static void *copy_of(struct supplementer *supplementer, const void *items, size_t count, size_t item_size) {
    return jitscope_must_have(jitscope_arena_copy(supplementer->arena, items, count * item_size));
}

static uint64_t scaled(uint64_t count, uint64_t numerator, uint64_t denominator) {
    return JITSCOPE_MIN((__uint128_t)count * numerator / denominator, JITSCOPE_PROFILE_MAX_COUNT);
}

static void scale_sites(struct supplementer *supplementer, struct jitscope_profile_sites *kind,
                        uint64_t numerator, uint64_t denominator) {
    struct jitscope_profile_site *sites = copy_of(supplementer, kind->sites, kind->site_count, sizeof *sites);
    kind->sites = sites;
    for (size_t i = 0; i < kind->site_count; i++) {
        struct jitscope_profile_value *values =
            copy_of(supplementer, sites[i].values, sites[i].value_count, sizeof *values);
        sites[i].values = values;
        for (size_t value = 0; value < sites[i].value_count; value++)
            values[value].count = scaled(values[value].count, numerator, denominator);
    }
}

static void warm_up(struct supplementer *supplementer, struct jitscope_profile_record *record, bool to_hot) {
    uint64_t max = 0, zeros = 0;
    for (size_t i = 0; i < record->counter_count; i++) {
        max = JITSCOPE_MAX(max, record->counters[i]);
        zeros += !record->counters[i];
    }
    if (max > supplementer->counted.cold || record->counter_count < supplementer->options->least_counters)
        return;
    uint64_t *counters = copy_of(supplementer, record->counters, record->counter_count, sizeof *counters);
    record->counters = counters;
    /* So few counts would mislead the compiler about the branches. */
    if (!max || (double)zeros / (double)record->counter_count > supplementer->options->most_zeros) {
        counters[0] = to_hot ? JITSCOPE_PROFILE_HOT : JITSCOPE_PROFILE_HOT - 1;
        return;
    }
    uint64_t wanted =
        jitscope_saturating_multiply(to_hot ? supplementer->counted.hot : supplementer->counted.cold, MARGIN);
    if (wanted <= max)
        return;
    for (size_t i = 0; i < record->counter_count; i++)
        counters[i] = scaled(counters[i], wanted, max);
    for (size_t kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        scale_sites(supplementer, &record->kinds[kind], wanted, max);
}

static void find_thresholds(struct supplementer *supplementer,
                            const struct jitscope_profile_record *const *records, size_t count) {
    struct jitscope_sample_summary sampled = jitscope_sample_summarise(&supplementer->samples);
    supplementer->sampled =
        (struct thresholds){jitscope_sample_threshold(&sampled, JITSCOPE_PROFSUMMARY_HOT),
                            jitscope_sample_threshold(&sampled, JITSCOPE_PROFSUMMARY_COLD)};
    static const uint64_t cutoffs[] = {JITSCOPE_PROFSUMMARY_HOT, JITSCOPE_PROFSUMMARY_COLD};
    struct jitscope_profsummary_row rows[JITSCOPE_COUNT_OF(cutoffs)];
    struct jitscope_profsummary counted = {0};
    for (size_t i = 0; i < count; i++)
        jitscope_must_succeed(jitscope_profsummary_add(&counted, records[i]));
    jitscope_must_succeed(jitscope_profsummary_rows(&counted, cutoffs, JITSCOPE_COUNT_OF(rows), rows));
    jitscope_profsummary_free(&counted);
    uint64_t chosen = supplementer->options->cold_count;
    supplementer->counted = (struct thresholds){rows[0].min_count, chosen ? chosen : rows[1].min_count};
}

static void warm_up_all(struct supplementer *supplementer) {
    const struct jitscope_sample_profile *samples = &supplementer->samples;
    for (size_t i = 0; i < samples->root.inlinee_count; i++) {
        const struct jitscope_sample_function *function = &samples->root.inlinees[i];
        struct sampled_name *name = &supplementer->names[function->name];
        add_samples(supplementer, function, name->is_ambiguous ? name : supplementer->names,
                    jitscope_sample_profile_entries(samples, function));
    }
    for (uint32_t number = 1; number <= samples->names->texts.list.count; number++) {
        const struct sampled_name *name = &supplementer->names[number];
        uint64_t heat = JITSCOPE_MAX(name->entries, name->max_count);
        if (!heat || heat < supplementer->sampled.cold)
            continue;
        if (name->record)
            warm_up(supplementer, name->record, heat >= supplementer->sampled.hot);
        else
            jitscope_cli_say(
                "warning: Static function %s has multiple promoted names, cannot adjust profile. Build "
                "with -funique-internal-linkage-names",
                jitscope_sample_name(samples->names, number)->text);
    }
}

int jitscope_supplement_apply(const struct jitscope_supplement *supplement,
                              struct jitscope_sample_loader *loader, struct jitscope_profile *profile) {
    struct supplementer supplementer = {supplement, .arena = &profile->snapshot.arena};
    int status = jitscope_sample_loader_read_alone(loader, supplement->path, &supplementer.samples);
    if (status)
        return status;
    const struct jitscope_profile_record *const *records;
    size_t count;
    jitscope_must_succeed(jitscope_profile_list(profile, &records, &count));
    const struct jitscope_strings *names = &loader->names.texts;
    supplementer.has_unique_names = supplementer.samples.traits.unique_names;
    for (size_t i = 0; i < names->list.count; i++)
        supplementer.has_unique_names |=
            strstr(names->list.items[i].text, JITSCOPE_SAMPLE_UNIQUE_SUFFIX) != NULL;
    supplementer.names = jitscope_must_allocate(names->list.count + 1, sizeof *supplementer.names);
    match_records(&supplementer, records, count);
    find_thresholds(&supplementer, records, count);
    warm_up_all(&supplementer);
    free(supplementer.names);
    jitscope_sample_profile_free(&supplementer.samples);
    return 0;
}
