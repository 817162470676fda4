#include "cli/profdata/sample/show.h"

#include "base/must.h"
#include "base/text.h"
#include "cli/command/messages.h"
#include "cli/profdata/loading.h"
#include "cli/profdata/sample/table.h"
#include "pgo/sample/arrange.h"
#include "pgo/sample/likeness.h"
#include "pgo/sample/rename.h"
#include "pgo/sample/summary.h"

struct showing {
    const struct jitscope_sample_show *show;
    struct jitscope_sample_profile profile;
    struct jitscope_sample_profile chosen; /* a view of the same functions */
};

static void print_symbols(FILE *out, const struct jitscope_strings *symbols) {
    fputs("======== Dump profile symbol list ========\n", out);
    uint32_t *order = jitscope_sample_sort_strings(symbols);
    for (size_t i = 0; i < symbols->list.count; i++) {
        jitscope_text_print(out, jitscope_strings_text(symbols, order[i]));
        fputc('\n', out);
    }
    free(order);
}

static void print_summary(FILE *out, const struct jitscope_sample_summary *summary) {
    fprintf(out,
            "Total functions: %" PRIu64 "\nMaximum function count: %" PRIu64
            "\nMaximum internal block count: 0\n"
            "Total number of blocks: %" PRIu64 "\nTotal count: %" PRIu64 "\nDetailed summary:\n",
            summary->function_count, summary->max_head, summary->line_count, summary->total);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(summary->rows); i++) {
        const struct jitscope_profsummary_row *row = &summary->rows[i];
        fprintf(out,
                "%" PRIu64 " blocks (%.2f%%) with count >= %" PRIu64
                " account for %g%% of the total counts.\n",
                row->counter_count, jitscope_sample_percent(row->counter_count, summary->line_count),
                row->min_count, jitscope_sample_percent(row->cutoff, JITSCOPE_PROFSUMMARY_SCALE));
    }
}

static void print_hot_list(FILE *out, const struct jitscope_sample_profile *profile, uint64_t threshold,
                           uint64_t most) {
    enum { MAX_COLUMN = 24, ENTRY_COLUMN = 42, NAME_COLUMN = 58 };
    const struct jitscope_sample_function *functions = profile->root.inlinees;
    uint64_t count = profile->root.inlinee_count, hot_count = 0, total = 0, hot_total = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_hot = jitscope_sample_heat_of(&functions[i], threshold).max >= threshold;
        hot_count += is_hot;
        hot_total = jitscope_saturating_add(hot_total, is_hot ? functions[i].total : 0);
        total = jitscope_saturating_add(total, functions[i].total);
    }
    fprintf(out,
            "%" PRIu64 " out of %" PRIu64 " functions with profile (%.2f%%) are considered hot functions "
            "(max sample >= %" PRIu64 ").\n%" PRIu64 " out of %" PRIu64
            " profile counts (%.2f%%) are from hot "
            "functions.\n Total sample (%%)       Max sample        Entry sample    Function name\n",
            hot_count, count, jitscope_sample_percent(hot_count, count), threshold, hot_total, total,
            jitscope_sample_percent(hot_total, total));
    for (size_t i = 0, shown = 0; i < count && (!most || shown < most); i++) {
        uint64_t max = jitscope_sample_heat_of(&functions[i], threshold).max;
        if (max < threshold)
            continue;
        struct jitscope_sample_row row = {.out = out};
        jitscope_sample_row_cell(&row, MAX_COLUMN, " %" PRIu64 " (%.2f%%)", functions[i].total,
                                 jitscope_sample_percent(functions[i].total, total));
        jitscope_sample_row_cell(&row, ENTRY_COLUMN, "%" PRIu64, max);
        jitscope_sample_row_cell(&row, NAME_COLUMN, "%" PRIu64,
                                 jitscope_sample_profile_entries(profile, &functions[i]));
        jitscope_sample_print_context(out, profile->names, &functions[i]);
        fputc('\n', out);
        shown++;
    }
}

static void print(const void *context, FILE *out) {
    const struct showing *showing = context;
    const struct jitscope_sample_show *show = showing->show;
    const struct jitscope_sample_profile *profile = &showing->profile;
    if (show->json)
        jitscope_sample_print_json(out, &showing->chosen);
    for (size_t i = 0; !show->json && i < showing->chosen.root.inlinee_count; i++)
        jitscope_sample_print_function(out, profile->names, &showing->chosen.root.inlinees[i]);
    if (show->symbols)
        print_symbols(out, &profile->symbols);
    if (!show->summary && !show->hot_list && !show->top_count)
        return;
    struct jitscope_sample_summary summary = jitscope_sample_summarise(profile);
    if (show->summary)
        print_summary(out, &summary);
    if (show->hot_list || show->top_count)
        print_hot_list(out, profile, jitscope_sample_threshold(&summary, JITSCOPE_PROFSUMMARY_HOT),
                       show->top_count);
}

/* A function's name chooses all its contexts. */
static void choose(struct showing *showing, const char *path) {
    const char *wanted = showing->show->function;
    const struct jitscope_sample_profile *profile = &showing->profile;
    struct jitscope_sample_function *chosen = &showing->chosen.root;
    uint32_t name = wanted ? jitscope_sample_name_find(profile, wanted, strlen(wanted)) : 0;
    struct jitscope_buffer text = {0};
    showing->chosen.names = profile->names;
    chosen->inlinees = jitscope_must_allocate(profile->root.inlinee_count, sizeof *chosen->inlinees);
    for (size_t i = 0; i < profile->root.inlinee_count; i++) {
        const struct jitscope_sample_function *function = &profile->root.inlinees[i];
        if (!wanted || function->name == name ||
            strcmp(jitscope_sample_context_text(&text, profile->names, function), wanted) == 0)
            chosen->inlinees[chosen->inlinee_count++] = *function;
    }
    jitscope_buffer_free(&text);
    if (wanted && !chosen->inlinee_count)
        jitscope_cli_say("warning: %s has no entry for `%s`; give the whole mangled name", path, wanted);
}

int jitscope_sample_show_run(const struct jitscope_sample_show *show, struct jitscope_sample_loader *loader,
                             const char *path, const char *output) {
    struct showing showing = {.show = show};
    int status = jitscope_sample_loader_read_alone(loader, path, &showing.profile);
    if (status)
        return status;
    struct jitscope_sample_arrangement arrangement = jitscope_sample_arrange(&showing.profile);
    choose(&showing, path);
    status = jitscope_loader_print(output, print, &showing);
    free(showing.chosen.root.inlinees);
    jitscope_sample_arrangement_free(&arrangement);
    jitscope_sample_profile_free(&showing.profile);
    return status;
}
