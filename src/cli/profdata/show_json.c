/* `show` as JSON. It is printed directly, because counts need all 64 bits and Jansson's integers have 63. */
#include "base/must.h"
#include "base/text.h"
#include "cli/profdata/show.h"

static const char *separator(size_t index) {
    return index ? ", " : "";
}

static const char *boolean(unsigned value) {
    return value ? "true" : "false";
}

static void print_string(const char *text, FILE *out) {
    if (!text) {
        fputs("null", out);
        return;
    }
    struct jitscope_buffer printable = {0};
    jitscope_text_append_printable(&printable, text);
    jitscope_must_have(printable.failed ? NULL : printable.data);
    fputc('"', out);
    for (size_t i = 0; i < printable.size; i++) {
        if (printable.data[i] == '"' || printable.data[i] == '\\')
            fputc('\\', out);
        fputc(printable.data[i], out);
    }
    fputc('"', out);
    jitscope_buffer_free(&printable);
}

static void print_site(const struct jitscope_show *show, unsigned kind,
                       const struct jitscope_profile_site *site, FILE *out) {
    uint64_t total = 0;
    fputs("{\"values\": [", out);
    for (size_t i = 0; i < site->value_count; i++) {
        const struct jitscope_profile_value *value = &site->values[i];
        bool is_size = kind == JITSCOPE_PROFILE_MEMOP_SIZES;
        fprintf(out, "%s{\"%s\": ", separator(i), is_size ? "size" : "name");
        if (is_size && value->value != JITSCOPE_PROFRAW_OTHER_SIZES)
            fprintf(out, "%" PRIu64, value->value);
        else
            print_string(is_size ? NULL : jitscope_profile_name_of(show->profile, value->value), out);
        fprintf(out, ", \"count\": %" PRIu64 "}", value->count);
        total = jitscope_saturating_add(total, value->count);
    }
    fprintf(out, "], \"total\": %" PRIu64 "}", total);
}

static void print_function(const struct jitscope_show *show, const struct jitscope_profile_record *record,
                           FILE *out) {
    static const char *const keys[JITSCOPE_PROFILE_VALUE_KINDS] = {"call_targets", "memop_sizes", "vtables"};
    fputs("{\"name\": ", out);
    print_string(record->name, out);
    fprintf(out, ", \"hash\": \"0x%016" PRIx64 "\", \"counters\": [", record->hash);
    for (size_t i = 0; i < record->counter_count; i++)
        fprintf(out, "%s%" PRIu64, separator(i), record->counters[i]);
    fputs("], \"bitmap\": \"", out);
    jitscope_show_print_hex(&(struct jitscope_string){(const char *)record->bitmap, record->bitmap_size},
                            out);
    fputc('"', out);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        fprintf(out, ", \"%s\": [", keys[kind]);
        for (size_t i = 0; i < record->kinds[kind].site_count; i++) {
            fputs(separator(i), out);
            print_site(show, kind, &record->kinds[kind].sites[i], out);
        }
        fputc(']', out);
    }
    fputc('}', out);
}

static void print_functions(const struct jitscope_show *show, FILE *out) {
    fputs("  \"functions\": [", out);
    for (size_t i = 0, shown = 0; i < show->functions.count; i++) {
        const struct jitscope_shown_function *function = &show->functions.items[i];
        if ((show->filter && !function->selected) ||
            (function->max < show->value_cutoff) != show->below_cutoff || (show->covered && !function->max))
            continue;
        fputs(shown++ ? ",\n    " : "\n    ", out);
        print_function(show, function->record, out);
    }
    fputs("],\n  \"top\": [", out);
    for (size_t i = 0; i < JITSCOPE_MIN(show->top_count, show->hottest.count); i++) {
        fprintf(out, "%s{\"name\": ", separator(i));
        print_string(show->hottest.items[i].record->name, out);
        fprintf(out, ", \"max_count\": %" PRIu64 "}", show->hottest.items[i].max);
    }
    fputs("],\n", out);
}

static void print_summary(const struct jitscope_show *show, FILE *out) {
    const struct jitscope_profsummary *summary = &show->summary;
    fprintf(out,
            "  \"summary\": {\"functions\": %" PRIu64 ", \"counters\": %" PRIu64
            ", \"max_function_count\": %" PRIu64 ", \"max_internal_count\": %" PRIu64
            ", \"total_count\": %" PRIu64 ", \"hot_threshold\": %" PRIu64 ", \"cutoffs\": [",
            summary->function_count, summary->counter_count, summary->max_function_count,
            summary->max_internal_count, summary->total, show->hot_threshold);
    for (size_t i = 0; i < show->rows.count; i++) {
        const struct jitscope_profsummary_row *row = &show->rows.items[i];
        fprintf(out,
                "%s{\"per_million\": %" PRIu64 ", \"min_count\": %" PRIu64 ", \"counters\": %" PRIu64 "}",
                separator(i), row->cutoff, row->min_count, row->counter_count);
    }
    fputs("]},\n", out);
}

static void print_binary_ids(const struct jitscope_profile *profile, FILE *out) {
    struct jitscope_string *ids = jitscope_must_have(jitscope_profile_sorted_ids(profile));
    fputs("  \"binary_ids\": [", out);
    for (size_t i = 0; i < profile->binary_ids.list.count; i++) {
        fprintf(out, "%s\"", separator(i));
        jitscope_show_print_hex(&ids[i], out);
        fputc('"', out);
    }
    fputs("],\n", out);
    free(ids);
}

static void print_traces(const struct jitscope_show *show, FILE *out) {
    const struct jitscope_traces *traces = &show->profile->traces;
    fprintf(out, "  \"traces_seen\": %" PRIu64 ",\n  \"traces\": [", traces->seen);
    for (size_t i = 0; i < traces->kept.count; i++) {
        const struct jitscope_proftrace *trace = &traces->kept.items[i];
        fprintf(out, "%s{\"weight\": %" PRIu64 ", \"functions\": [", separator(i), trace->weight);
        for (size_t j = 0; j < trace->length; j++) {
            fputs(separator(j), out);
            print_string(jitscope_show_traced_name(show, trace, j), out);
        }
        fputs("]}", out);
    }
    fputs("]\n", out);
}

void jitscope_show_print_json(const void *context, FILE *out) {
    static const struct {
        const char *key;
        unsigned flag;
    } flags[] = {{"ir", JITSCOPE_PROFILE_IR},
                 {"context_sensitive", JITSCOPE_PROFILE_CONTEXT_SENSITIVE},
                 {"entry_first", JITSCOPE_PROFILE_ENTRY_FIRST},
                 {"loop_entries", JITSCOPE_PROFILE_LOOP_ENTRIES},
                 {"byte_coverage", JITSCOPE_PROFILE_BYTE_COVERAGE},
                 {"entry_only", JITSCOPE_PROFILE_ENTRY_ONLY}};
    const struct jitscope_show *show = context;
    fprintf(out, "{\n  \"version\": %u,\n  \"flags\": {", show->profile->traits.last_version);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(flags); i++)
        fprintf(out, "%s\"%s\": %s", separator(i), flags[i].key,
                boolean(jitscope_profile_get_flags(show->profile) & flags[i].flag));
    fputs("},\n", out);
    print_summary(show, out);
    print_functions(show, out);
    print_binary_ids(show->profile, out);
    print_traces(show, out);
    fputs("}\n", out);
}
