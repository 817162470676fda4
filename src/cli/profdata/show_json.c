/* `show` as JSON. It is all streamed, since any count may need 64 bits and any function may be huge. */
#include "base/json.h"
#include "cli/profdata/show.h"

static json_t *name_json(const char *name) {
    return name ? jitscope_json_text(name) : json_null();
}

static json_t *hex_json(const struct jitscope_string *bytes) {
    struct jitscope_buffer digits = {0};
    jitscope_buffer_hex(&digits, bytes->text, bytes->size);
    jitscope_buffer_string(&digits, "");
    json_t *string = json_string_nocheck(jitscope_must_have(digits.data));
    jitscope_buffer_free(&digits);
    return string;
}

static json_t *hash_json(uint64_t hash) {
    char text[sizeof "0x0123456789abcdef"];
    snprintf(text, sizeof text, "0x%016" PRIx64, hash);
    return json_string_nocheck(text);
}

static void put_value(struct jitscope_json_list *values, const struct jitscope_show *show, unsigned kind,
                      const struct jitscope_profile_value *value) {
    struct jitscope_json_list object = jitscope_json_list_nest(values, NULL, JITSCOPE_JSON_OBJECT);
    if (kind != JITSCOPE_PROFILE_MEMOP_SIZES)
        jitscope_json_list_put(&object, "name",
                               name_json(jitscope_profile_name_of(show->profile, value->value)));
    else if (value->value == JITSCOPE_PROFRAW_OTHER_SIZES)
        jitscope_json_list_put(&object, "size", json_null());
    else
        jitscope_json_list_put_count(&object, "size", value->value);
    jitscope_json_list_put_count(&object, "count", value->count);
    jitscope_json_list_end(&object);
}

static void put_site(struct jitscope_json_list *sites, const struct jitscope_show *show, unsigned kind,
                     const struct jitscope_profile_site *site) {
    struct jitscope_json_list object = jitscope_json_list_nest(sites, NULL, JITSCOPE_JSON_OBJECT);
    struct jitscope_json_list values = jitscope_json_list_nest(&object, "values", JITSCOPE_JSON_ARRAY);
    uint64_t total = 0;
    for (size_t i = 0; i < site->value_count; i++) {
        put_value(&values, show, kind, &site->values[i]);
        total = jitscope_saturating_add(total, site->values[i].count);
    }
    jitscope_json_list_end(&values);
    jitscope_json_list_put_count(&object, "total", total);
    jitscope_json_list_end(&object);
}

static void put_function(struct jitscope_json_list *functions, const struct jitscope_show *show,
                         const struct jitscope_profile_record *record) {
    static const char *const keys[JITSCOPE_PROFILE_VALUE_KINDS] = {"call_targets", "memop_sizes", "vtables"};
    struct jitscope_json_list object = jitscope_json_list_nest(functions, NULL, JITSCOPE_JSON_OBJECT);
    jitscope_json_list_put(&object, "name", name_json(record->name));
    jitscope_json_list_put(&object, "hash", hash_json(record->hash));
    struct jitscope_json_list counters = jitscope_json_list_nest(&object, "counters", JITSCOPE_JSON_ARRAY);
    for (size_t i = 0; i < record->counter_count; i++)
        jitscope_json_list_put_count(&counters, NULL, record->counters[i]);
    jitscope_json_list_end(&counters);
    jitscope_json_list_put(
        &object, "bitmap",
        hex_json(&(struct jitscope_string){(const char *)record->bitmap, record->bitmap_size}));
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        struct jitscope_json_list sites = jitscope_json_list_nest(&object, keys[kind], JITSCOPE_JSON_ARRAY);
        for (size_t i = 0; i < record->kinds[kind].site_count; i++)
            put_site(&sites, show, kind, &record->kinds[kind].sites[i]);
        jitscope_json_list_end(&sites);
    }
    jitscope_json_list_end(&object);
}

static void put_functions(struct jitscope_json_list *root, const struct jitscope_show *show) {
    struct jitscope_json_list functions = jitscope_json_list_nest(root, "functions", JITSCOPE_JSON_ROWS);
    for (size_t i = 0; i < show->functions.count; i++) {
        const struct jitscope_shown_function *function = &show->functions.items[i];
        if ((show->filter && !function->selected) ||
            (function->max < show->value_cutoff) != show->below_cutoff || (show->covered && !function->max))
            continue;
        put_function(&functions, show, function->record);
    }
    jitscope_json_list_end(&functions);
}

static void put_top(struct jitscope_json_list *root, const struct jitscope_show *show) {
    struct jitscope_json_list top = jitscope_json_list_nest(root, "top", JITSCOPE_JSON_ARRAY);
    for (size_t i = 0; i < JITSCOPE_MIN(show->top_count, show->hottest.count); i++) {
        struct jitscope_json_list object = jitscope_json_list_nest(&top, NULL, JITSCOPE_JSON_OBJECT);
        jitscope_json_list_put(&object, "name", name_json(show->hottest.items[i].record->name));
        jitscope_json_list_put_count(&object, "max_count", show->hottest.items[i].max);
        jitscope_json_list_end(&object);
    }
    jitscope_json_list_end(&top);
}

static void put_summary(struct jitscope_json_list *root, const struct jitscope_show *show) {
    struct jitscope_json_list summary = jitscope_json_list_nest(root, "summary", JITSCOPE_JSON_OBJECT);
    jitscope_json_list_put_count(&summary, "functions", show->summary.function_count);
    jitscope_json_list_put_count(&summary, "counters", show->summary.counter_count);
    jitscope_json_list_put_count(&summary, "max_function_count", show->summary.max_function_count);
    jitscope_json_list_put_count(&summary, "max_internal_count", show->summary.max_internal_count);
    jitscope_json_list_put_count(&summary, "total_count", show->summary.total);
    jitscope_json_list_put_count(&summary, "hot_threshold", show->hot_threshold);
    struct jitscope_json_list cutoffs = jitscope_json_list_nest(&summary, "cutoffs", JITSCOPE_JSON_ARRAY);
    for (size_t i = 0; i < show->rows.count; i++) {
        struct jitscope_json_list row = jitscope_json_list_nest(&cutoffs, NULL, JITSCOPE_JSON_OBJECT);
        jitscope_json_list_put_count(&row, "per_million", show->rows.items[i].cutoff);
        jitscope_json_list_put_count(&row, "min_count", show->rows.items[i].min_count);
        jitscope_json_list_put_count(&row, "counters", show->rows.items[i].counter_count);
        jitscope_json_list_end(&row);
    }
    jitscope_json_list_end(&cutoffs);
    jitscope_json_list_end(&summary);
}

static json_t *binary_ids_json(const struct jitscope_profile *profile) {
    struct jitscope_string *ids = jitscope_must_have(jitscope_profile_sorted_ids(profile));
    json_t *array = json_array();
    for (size_t i = 0; i < profile->binary_ids.list.count; i++)
        jitscope_json_append(array, hex_json(&ids[i]));
    free(ids);
    return array;
}

static void put_traces(struct jitscope_json_list *root, const struct jitscope_show *show) {
    jitscope_json_list_put_count(root, "traces_seen", show->profile->traces.seen);
    struct jitscope_json_list traces = jitscope_json_list_nest(root, "traces", JITSCOPE_JSON_ARRAY);
    for (size_t i = 0; i < show->profile->traces.kept.count; i++) {
        const struct jitscope_proftrace *trace = &show->profile->traces.kept.items[i];
        struct jitscope_json_list object = jitscope_json_list_nest(&traces, NULL, JITSCOPE_JSON_OBJECT);
        jitscope_json_list_put_count(&object, "weight", trace->weight);
        struct jitscope_json_list names = jitscope_json_list_nest(&object, "functions", JITSCOPE_JSON_ARRAY);
        const uint64_t *name_hashes = trace->name_hashes;
        for (size_t j = 0; j < trace->length; j++)
            jitscope_json_list_add(&names,
                                   name_json(jitscope_profile_name_of(show->profile, name_hashes[j])));
        jitscope_json_list_end(&names);
        jitscope_json_list_end(&object);
    }
    jitscope_json_list_end(&traces);
}

static json_t *flags_json(const struct jitscope_profile *profile) {
    static const struct {
        const char *key;
        unsigned flag;
    } flags[] = {{"ir", JITSCOPE_PROFILE_IR},
                 {"context_sensitive", JITSCOPE_PROFILE_CONTEXT_SENSITIVE},
                 {"entry_first", JITSCOPE_PROFILE_ENTRY_FIRST},
                 {"loop_entries", JITSCOPE_PROFILE_LOOP_ENTRIES},
                 {"byte_coverage", JITSCOPE_PROFILE_BYTE_COVERAGE},
                 {"entry_only", JITSCOPE_PROFILE_ENTRY_ONLY}};
    json_t *object = json_object();
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(flags); i++)
        jitscope_json_set(object, flags[i].key,
                          json_boolean(jitscope_profile_get_flags(profile) & flags[i].flag));
    return object;
}

void jitscope_show_print_json(const void *context, FILE *out) {
    const struct jitscope_show *show = context;
    struct jitscope_json_list root = jitscope_json_list_begin_object(out);
    jitscope_json_list_put_count(&root, "version", show->profile->traits.last_version);
    jitscope_json_list_put(&root, "flags", flags_json(show->profile));
    put_summary(&root, show);
    put_functions(&root, show);
    put_top(&root, show);
    jitscope_json_list_put(&root, "binary_ids", binary_ids_json(show->profile));
    put_traces(&root, show);
    jitscope_json_list_end(&root);
}
