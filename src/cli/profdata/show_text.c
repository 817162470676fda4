/* `show` in the layout of llvm-profdata 22, which scripts parse. */
#include "base/must.h"
#include "base/text.h"
#include "cli/profdata/show.h"

enum { PERCENT = 100 };

/* The order in which LLVM prints the kinds, and its words for them. */
static const struct {
    unsigned kind;
    const char *count_label, *results_label, *statistics_label;
} kinds[JITSCOPE_PROFILE_VALUE_KINDS] = {
    {JITSCOPE_PROFILE_CALL_TARGETS, "Indirect Call Site Count", "Indirect Target Results",
     "indirect call sites"},
    {JITSCOPE_PROFILE_VTABLES, "Number of instrumented vtables", "VTable Results", "vtable"},
    {JITSCOPE_PROFILE_MEMOP_SIZES, "Number of Memory Intrinsics Calls", "Memory Intrinsic Size Results",
     "memory intrinsic calls sizes"},
};

struct printer {
    const struct jitscope_show *show;
    FILE *out;
    bool is_ir;
    size_t shown, below_cutoff;
    size_t sites_by_length[JITSCOPE_PROFILE_VALUE_KINDS][JITSCOPE_PROFRAW_MAX_SITE_VALUES + 1];
};

static void print_name(FILE *out, const char *before, const char *name, const char *after) {
    fputs(before, out);
    jitscope_text_print(out, name ? name : "");
    fputs(after, out);
}

static void print_site(struct printer *printer, unsigned kind, size_t index,
                       const struct jitscope_profile_site *site) {
    double total = 0;
    for (size_t i = 0; i < site->value_count; i++)
        total += (double)site->values[i].count;
    printer->sites_by_length[kind][site->value_count]++;
    for (size_t i = 0; i < site->value_count; i++) {
        const struct jitscope_profile_value *value = &site->values[i];
        fprintf(printer->out, "\t[ %2zu, ", index);
        if (kind == JITSCOPE_PROFILE_MEMOP_SIZES)
            fprintf(printer->out, "%4" PRIu64, value->value);
        else
            print_name(printer->out, "", jitscope_profile_name_of(printer->show->profile, value->value), "");
        fprintf(printer->out, ", %10" PRIu64 " ] (%.2f%%)\n", value->count,
                total > 0 ? (double)value->count * PERCENT / total : 0);
    }
}

static bool shows_kind(const struct printer *printer, const struct jitscope_profile_record *record,
                       unsigned kind) {
    return printer->show->kinds[kind] &&
           (kind != JITSCOPE_PROFILE_MEMOP_SIZES || record->kinds[kind].site_count);
}

static void print_counts(const struct printer *printer, const struct jitscope_profile_record *record) {
    size_t first = printer->is_ir ? 0 : 1; /* a frontend's first counter is the function's */
    fputs("    Block counts: [", printer->out);
    for (size_t i = first; i < record->counter_count; i++)
        fprintf(printer->out, "%s%" PRIu64, i > first ? ", " : "", record->counters[i]);
    fputs("]\n", printer->out);
}

static void print_function(struct printer *printer, const struct jitscope_profile_record *record) {
    FILE *out = printer->out;
    print_name(out, printer->shown++ ? "  " : "Counters:\n  ", record->name, ":\n");
    fprintf(out, "    Hash: 0x%016" PRIx64 "\n    Counters: %zu", record->hash, record->counter_count);
    if (jitscope_profrecord_is_pseudo(record)) {
        fprintf(out, "    <Pseudo%s>\n", record->counters[0] == JITSCOPE_PROFILE_HOT ? "Hot" : "Warm");
        return;
    }
    fputc('\n', out);
    if (!printer->is_ir)
        fprintf(out, "    Function count: %" PRIu64 "\n", record->counters[0]);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(kinds); i++)
        if (shows_kind(printer, record, kinds[i].kind))
            fprintf(out, "    %s: %zu\n", kinds[i].count_label, record->kinds[kinds[i].kind].site_count);
    if (printer->show->counts)
        print_counts(printer, record);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(kinds); i++) {
        const struct jitscope_profile_sites *sites = &record->kinds[kinds[i].kind];
        if (!shows_kind(printer, record, kinds[i].kind))
            continue;
        fprintf(out, "    %s:\n", kinds[i].results_label);
        for (size_t site = 0; site < sites->site_count; site++)
            print_site(printer, kinds[i].kind, site, &sites->sites[site]);
    }
}

static void print_functions(struct printer *printer) {
    const struct jitscope_show *show = printer->show;
    if (show->below_cutoff)
        fprintf(printer->out, "The list of functions with the maximum counter less than %" PRIu64 ":\n",
                show->value_cutoff);
    for (size_t i = 0; i < show->functions.count; i++) {
        const struct jitscope_shown_function *function = &show->functions.items[i];
        bool below = function->max < show->value_cutoff;
        printer->below_cutoff += below;
        if (below && show->below_cutoff) {
            print_name(printer->out, "  ", function->record->name, "");
            fprintf(printer->out, ": (Max = %" PRIu64 " Sum = %" PRIu64 ")\n", function->max, function->sum);
        } else if (!below && !show->below_cutoff && function->selected) {
            print_function(printer, function->record);
        }
    }
}

static void print_totals(const struct printer *printer) {
    const struct jitscope_show *show = printer->show;
    const struct jitscope_profsummary *summary = &show->summary;
    unsigned flags = jitscope_profile_get_flags(show->profile);
    FILE *out = printer->out;
    if (printer->is_ir)
        fprintf(out, "Instrumentation level: IR  entry_first = %d  instrument_loop_entries = %d\n",
                !!(flags & JITSCOPE_PROFILE_ENTRY_FIRST), !!(flags & JITSCOPE_PROFILE_LOOP_ENTRIES));
    else
        fputs("Instrumentation level: Front-end\n", out);
    if (show->all_functions || show->filter)
        fprintf(out, "Functions shown: %zu\n", printer->shown);
    fprintf(out,
            "Total functions: %" PRIu64 "\nMaximum function count: %" PRIu64
            "\nMaximum internal block count: %" PRIu64 "\nTotal number of blocks: %" PRIu64
            "\nTotal count: %" PRIu64 "\n",
            summary->function_count, summary->max_function_count, summary->max_internal_count,
            summary->counter_count, summary->total);
    if (show->value_cutoff)
        fprintf(out,
                "Number of functions with maximum count (< %" PRIu64 "): %zu\n"
                "Number of functions with maximum count (>= %" PRIu64 "): %" PRIu64 "\n",
                show->value_cutoff, printer->below_cutoff, show->value_cutoff,
                summary->function_count - printer->below_cutoff);
}

static void print_hottest(const struct jitscope_show *show, FILE *out) {
    if (show->top_count)
        fprintf(out, "Top %" PRIu64 " functions with the largest internal block counts: \n", show->top_count);
    for (size_t i = 0; i < JITSCOPE_MIN(show->top_count, show->hottest.count); i++) {
        print_name(out, "  ", show->hottest.items[i].record->name, "");
        fprintf(out, ", max count = %" PRIu64 "\n", show->hottest.items[i].max);
    }
    if (!show->hot_list)
        return;
    fprintf(out, "# Hot count threshold: %" PRIu64 "\n", show->hot_threshold);
    for (size_t i = 0; i < show->hottest.count && show->hottest.items[i].max >= show->hot_threshold; i++)
        print_name(out, "", show->hottest.items[i].record->name, "\n");
}

static void print_statistics(const size_t *sites_by_length, const char *label, FILE *out) {
    size_t sites = 0, values = 0;
    for (size_t length = 0; length <= JITSCOPE_PROFRAW_MAX_SITE_VALUES; length++) {
        sites += sites_by_length[length];
        values += sites_by_length[length] * length;
    }
    fprintf(
        out,
        "Statistics for %s profile:\n  Total number of sites: %zu\n  Total number of sites with values: %zu\n"
        "  Total number of profiled values: %zu\n  Value sites histogram:\n\tNumTargets, SiteCount\n",
        label, sites, sites - sites_by_length[0], values);
    for (size_t length = 1; length <= JITSCOPE_PROFRAW_MAX_SITE_VALUES; length++)
        if (sites_by_length[length])
            fprintf(out, "\t%zu, %zu\n", length, sites_by_length[length]);
}

static void print_distribution(const struct jitscope_show *show, FILE *out) {
    double all = (double)show->summary.counter_count;
    fputs("Detailed summary:\n", out);
    for (const struct jitscope_profsummary_row *row = show->rows.items;
         row < show->rows.items + show->rows.count; row++)
        fprintf(out,
                "%" PRIu64 " blocks (%.2f%%) with count >= %" PRIu64
                " account for %g%% of the total counts.\n",
                row->counter_count, all > 0 ? (double)row->counter_count * PERCENT / all : 0, row->min_count,
                (double)row->cutoff * PERCENT / JITSCOPE_PROFSUMMARY_SCALE);
}

static void print_binary_ids(const struct jitscope_profile *profile, FILE *out) {
    struct jitscope_string *ids = jitscope_must_have(jitscope_profile_sorted_ids(profile));
    fputs("Binary IDs: \n", out);
    for (size_t i = 0; i < profile->binary_ids.list.count; i++) {
        struct jitscope_buffer digits = {0};
        jitscope_buffer_hex(&digits, ids[i].text, ids[i].size);
        jitscope_buffer_string(&digits, "\n");
        fputs(jitscope_must_have(digits.data), out);
        jitscope_buffer_free(&digits);
    }
    free(ids);
}

static void print_traces(const struct jitscope_show *show, FILE *out) {
    const struct jitscope_traces *traces = &show->profile->traces;
    fprintf(out, "Temporal Profile Traces (samples=%zu seen=%" PRIu64 "):\n", traces->kept.count,
            traces->seen);
    for (size_t i = 0; i < traces->kept.count; i++) {
        const struct jitscope_proftrace *trace = &traces->kept.items[i];
        fprintf(out, "  Temporal Profile Trace %zu (weight=%" PRIu64 " count=%zu):\n", i, trace->weight,
                trace->length);
        const uint64_t *name_hashes = trace->name_hashes;
        for (size_t j = 0; j < trace->length; j++)
            print_name(out, "    ", jitscope_profile_name_of(show->profile, name_hashes[j]), "\n");
    }
}

void jitscope_show_print_text(const void *context, FILE *out) {
    const struct jitscope_show *show = context;
    if (show->covered) {
        for (size_t i = 0; i < show->functions.count; i++)
            if (show->functions.items[i].max)
                print_name(out, "", show->functions.items[i].record->name, "\n");
        return;
    }
    struct printer printer = {show, out,
                              .is_ir = jitscope_profile_get_flags(show->profile) & JITSCOPE_PROFILE_IR};
    print_functions(&printer);
    print_totals(&printer);
    print_hottest(show, out);
    for (size_t i = 0; printer.shown && i < JITSCOPE_COUNT_OF(kinds); i++)
        if (show->kinds[kinds[i].kind])
            print_statistics(printer.sites_by_length[kinds[i].kind], kinds[i].statistics_label, out);
    if (show->detailed_summary)
        print_distribution(show, out);
    if (show->binary_ids)
        print_binary_ids(show->profile, out);
    if (show->version)
        fprintf(out, "Profile version: %u\n", show->profile->traits.last_version);
    if (show->traces)
        print_traces(show, out);
}
