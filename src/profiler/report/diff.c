#include "profiler/report/diff.h"

#include <inttypes.h>
#include <math.h>

#include "base/must.h"
#include "profiler/report/describe.h"

enum { DOUBTS_ON_A_TERMINAL = 10 };

static const char *const side_names[] = {"Old: ", "New: "};

struct entry {
    const struct jitscope_pair *pair;
    const uint64_t *samples; /* its self or its total */
    struct jitscope_change change;
};

typedef JITSCOPE_ARRAY(struct entry) entry_list;

static int compare_entries(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    if (a->pair->is_unsure != b->pair->is_unsure)
        return JITSCOPE_COMPARE(a->pair->is_unsure, b->pair->is_unsure);
    if (a->change.noise != b->change.noise)
        return JITSCOPE_COMPARE(a->change.noise, b->change.noise);
    int order = JITSCOPE_COMPARE(fabs(b->change.amount), fabs(a->change.amount));
    return order ? order : JITSCOPE_COMPARE(a->pair, b->pair);
}

static struct jitscope_change change_of(const struct jitscope_comparison *comparison,
                                        const struct jitscope_pair *pair,
                                        const struct jitscope_paired_weights *paired) {
    return pair->is_unsure ? (struct jitscope_change){.noise = true}
                           : jitscope_comparison_change(comparison, paired);
}

static struct entry entry_of(const struct jitscope_comparison *comparison, const struct jitscope_pair *pair,
                             bool by_total) {
    const struct jitscope_paired_weights *paired = by_total ? &pair->total : &pair->self;
    return (struct entry){pair, paired->weights, change_of(comparison, pair, paired)};
}

static entry_list rank(const struct jitscope_comparison *comparison, bool by_total) {
    entry_list entries = {0};
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const struct jitscope_pair *pair = &comparison->pairs.items[i];
        if (pair->total.weights[JITSCOPE_OLD] || pair->total.weights[JITSCOPE_NEW])
            JITSCOPE_MUST_APPEND(&entries, entry_of(comparison, pair, by_total));
    }
    JITSCOPE_ARRAY_SORT(&entries, compare_entries);
    return entries;
}

static entry_list rank_doubts(const struct jitscope_comparison *comparison, bool by_total) {
    entry_list entries = {0};
    for (size_t i = 0; i < comparison->doubts.count; i++)
        JITSCOPE_MUST_APPEND(&entries, entry_of(comparison, &comparison->doubts.items[i].sum, by_total));
    JITSCOPE_ARRAY_SORT(&entries, compare_entries);
    return entries;
}

static const struct jitscope_unsure_group *doubt_of(const struct entry *entry) {
    return (const struct jitscope_unsure_group *)entry->pair;
}

/* To be freed. */
static char *common_name(const struct jitscope_unsure_group *doubt) {
    return doubt->has_several_names ? jitscope_must_format("[unnamed functions]")
                                    : jitscope_unnamed_stem_of(doubt->sum.function->name);
}

static struct jitscope_row row_of(const struct jitscope_pair *pair) {
    struct jitscope_row row = jitscope_row_describing(pair->function);
    row.self = pair->self.weights[JITSCOPE_NEW];
    row.total = pair->total.weights[JITSCOPE_NEW];
    return row;
}

/* ---- Text ---- */

static void add_amounts(struct jitscope_grid *grid, const struct jitscope_comparison *comparison,
                        const struct entry *entry) {
    const struct jitscope_change *change = &entry->change;
    enum jitscope_style style = change->amount > 0 ? JITSCOPE_STYLE_HOT : JITSCOPE_STYLE_GOOD;
    if (change->noise)
        style = JITSCOPE_STYLE_FAINT;
    double old = jitscope_comparison_amount(comparison, JITSCOPE_OLD, entry->samples[JITSCOPE_OLD]);
    double new = jitscope_comparison_amount(comparison, JITSCOPE_NEW, entry->samples[JITSCOPE_NEW]);
    jitscope_grid_format(grid, style, comparison->by_share ? "%+.1f pt" : "%+.3f s", change->amount);
    if (change->noise)
        jitscope_grid_text(grid, style, "noise");
    else if (!entry->samples[JITSCOPE_OLD] || !entry->samples[JITSCOPE_NEW])
        jitscope_grid_text(grid, style, entry->samples[JITSCOPE_NEW] ? "new" : "gone");
    else
        jitscope_grid_format(grid, style, "%+.0f%%", 100 * change->amount / old);
    jitscope_grid_format(grid, JITSCOPE_STYLE_PLAIN, comparison->by_share ? "%.1f%%" : "%.3f s", old);
    jitscope_grid_format(grid, JITSCOPE_STYLE_PLAIN, comparison->by_share ? "%.1f%%" : "%.3f s", new);
}

static void add_entry(struct jitscope_grid *grid, const struct jitscope_comparison *comparison,
                      const struct entry *entry) {
    add_amounts(grid, comparison, entry);
    struct jitscope_row row = row_of(entry->pair);
    jitscope_grid_text(grid, JITSCOPE_STYLE_PLAIN, row.name);
    jitscope_describe_place(grid, &row);
}

static void add_doubt(struct jitscope_grid *grid, const struct jitscope_comparison *comparison,
                      const struct entry *entry) {
    const struct jitscope_unsure_group *doubt = doubt_of(entry);
    add_amounts(grid, comparison, entry);
    char *name = common_name(doubt);
    jitscope_grid_format(grid, JITSCOPE_STYLE_PLAIN, "%s, %" PRIu32 " old and %" PRIu32 " new", name,
                         doubt->counts[JITSCOPE_OLD], doubt->counts[JITSCOPE_NEW]);
    free(name);
    const struct jitscope_function *function = doubt->sum.function;
    jitscope_describe_place(
        grid,
        &(struct jitscope_row){.name = function->name, .module = function->module, .file = function->file});
}

static bool has_time(const struct entry *entry) {
    return !entry->pair->is_unsure && (entry->samples[JITSCOPE_OLD] || entry->samples[JITSCOPE_NEW]);
}

static void print_table(const struct jitscope_comparison *comparison, bool of_doubts, bool by_total,
                        size_t limit, const struct jitscope_terminal *terminal) {
    const struct jitscope_column columns[] = {
        {by_total ? "Total change" : "Self change", JITSCOPE_COLUMN_NUMBER, false},
        {"", JITSCOPE_COLUMN_NUMBER, false},
        {"Old", JITSCOPE_COLUMN_NUMBER, true},
        {"New", JITSCOPE_COLUMN_NUMBER, true},
        {of_doubts ? "Sum of" : "Function", JITSCOPE_COLUMN_TEXT, false},
        {"Where", JITSCOPE_COLUMN_PATH, true},
    };
    entry_list entries = (of_doubts ? rank_doubts : rank)(comparison, by_total);
    struct jitscope_grid grid = JITSCOPE_GRID_OF(columns);
    size_t count = 0;
    for (size_t i = 0; i < entries.count; i++)
        if (has_time(&entries.items[i]) && count++ < limit)
            (of_doubts ? add_doubt : add_entry)(&grid, comparison, &entries.items[i]);
    free(entries.items);
    if (of_doubts && count) {
        fputc('\n', terminal->stream);
        jitscope_terminal_say(
            terminal, JITSCOPE_STYLE_WARM,
            "It is unsure which of these functions is which, so they are compared only as sums:");
    }
    jitscope_grid_finish(&grid, terminal);
    jitscope_describe_rest(limit, count, terminal);
}

static void print_heading(const struct jitscope_selection *selection, const char *side,
                          const struct jitscope_terminal *terminal) {
    const struct jitscope_recording *recording = selection->recording;
    uint64_t samples = jitscope_recording_whole_samples(recording, selection->whole);
    if (!jitscope_recording_is_timed(recording)) {
        jitscope_terminal_line(terminal, JITSCOPE_STYLE_HEADING, "%s%" PRIu64 " samples of %s: %s", side,
                               samples, recording->sampler, recording->command);
        return;
    }
    char *split = jitscope_describe_cpu_split(recording);
    jitscope_terminal_line(terminal, JITSCOPE_STYLE_HEADING,
                           "%s%.2f s of %s time in %" PRIu64 " samples (%s%s%.2f s elapsed): %s", side,
                           jitscope_recording_seconds(recording, selection->whole),
                           recording->is_wall ? "wall" : "CPU", samples, split ? split : "",
                           split ? ", " : "", jitscope_seconds(recording->duration), recording->command);
    free(split);
}

static void print_view(const struct jitscope_comparison *comparison,
                       const struct jitscope_terminal *terminal) {
    const char *old = jitscope_describe_view(comparison->selections[JITSCOPE_OLD]),
               *new = jitscope_describe_view(comparison->selections[JITSCOPE_NEW]);
    if (old && new)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT, "This compares the program's view. %s", new);
    else if (old || new)
        jitscope_terminal_say(
            terminal, JITSCOPE_STYLE_WARM,
            "Only the %s recording is in the program's view, as no runtime ran in the other. %s",
            old ? "old" : "new", old ? old : new);
    else
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT, "This compares the machine's view.");
}

void jitscope_diff_write_text(const struct jitscope_comparison *comparison, bool by_total, size_t limit,
                              FILE *stream) {
    struct jitscope_terminal terminal = jitscope_terminal_of(stream);
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        print_heading(comparison->selections[side], side_names[side], &terminal);
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        jitscope_describe_wall_time(comparison->selections[side], side_names[side], &terminal);
    print_view(comparison, &terminal);
    fputc('\n', stream);

    print_table(comparison, false, by_total, limit, &terminal);
    print_table(comparison, true, by_total,
                limit == SIZE_MAX ? limit : JITSCOPE_MIN(limit, DOUBTS_ON_A_TERMINAL), &terminal);
    jitscope_terminal_say(
        &terminal, JITSCOPE_STYLE_FAINT,
        "A change marked noise is too small to tell from sampling error. Runs also vary for other reasons.");
    if (comparison->selections[JITSCOPE_NEW]->recording->is_wall)
        jitscope_terminal_say(
            &terminal, JITSCOPE_STYLE_FAINT,
            "A wait is one observation however long it was, so a change in a few waits is marked "
            "noise too. --sort total shows which functions waited.");
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        const struct jitscope_recording *recording = comparison->selections[side]->recording;
        for (size_t i = 0; i < recording->notes.count; i++)
            jitscope_terminal_say(&terminal, JITSCOPE_STYLE_WARM, "%s%s", side_names[side],
                                  recording->notes.items[i]);
    }
}

/* ---- JSON ---- */

static json_t *pair_json(const struct jitscope_comparison *comparison, const struct jitscope_pair *pair) {
    struct jitscope_row row = row_of(pair);
    struct jitscope_change self = change_of(comparison, pair, &pair->self);
    struct jitscope_change total = change_of(comparison, pair, &pair->total);
    const struct jitscope_recording *old = comparison->selections[JITSCOPE_OLD]->recording;
    json_t *object = jitscope_describe_row_json(comparison->selections[JITSCOPE_NEW]->recording, &row);
    jitscope_json_set(object, "kind", json_string(jitscope_kind_name(pair->function->kind)));
    jitscope_describe_samples_json(object, "old_self", old, pair->self.weights[JITSCOPE_OLD]);
    jitscope_describe_samples_json(object, "old_total", old, pair->total.weights[JITSCOPE_OLD]);
    jitscope_json_set(object, "change", json_real(self.amount));
    jitscope_json_set(object, "noise", json_boolean(self.noise));
    jitscope_json_set(object, "total_change", json_real(total.amount));
    jitscope_json_set(object, "total_noise", json_boolean(total.noise));
    return object;
}

/* `ranks` gives each doubt's place in their list. */
static json_t *entry_json(const struct jitscope_comparison *comparison, const struct jitscope_pair *pair,
                          const size_t *ranks) {
    json_t *object = pair_json(comparison, pair);
    jitscope_json_set(object, "unsure", json_boolean(pair->is_unsure));
    if (pair->is_unsure)
        jitscope_json_set_count(object, "group", ranks[pair->doubt]);
    return object;
}

static json_t *doubts_json(const struct jitscope_comparison *comparison, bool by_total, size_t *ranks_out) {
    entry_list entries = rank_doubts(comparison, by_total);
    json_t *list = json_array();
    for (size_t i = 0; i < entries.count; i++) {
        const struct jitscope_unsure_group *doubt = doubt_of(&entries.items[i]);
        ranks_out[doubt - comparison->doubts.items] = i;
        json_t *object = pair_json(comparison, &doubt->sum);
        char *name = common_name(doubt);
        jitscope_json_set(object, "name", jitscope_json_text(name));
        free(name);
        json_object_del(object, "line");
        json_object_del(object, "column");
        jitscope_json_set_count(object, "old_functions", doubt->counts[JITSCOPE_OLD]);
        jitscope_json_set_count(object, "functions", doubt->counts[JITSCOPE_NEW]);
        jitscope_json_append(list, object);
    }
    free(entries.items);
    return list;
}

void jitscope_diff_write_json(const struct jitscope_comparison *comparison, bool by_total, size_t limit,
                              FILE *stream) {
    json_t *head = jitscope_describe_selection_json(comparison->selections[JITSCOPE_NEW]);
    jitscope_json_set(head, "old", jitscope_describe_selection_json(comparison->selections[JITSCOPE_OLD]));
    jitscope_json_set(head, "unit", json_string(comparison->by_share ? "percent" : "seconds"));
    size_t *ranks = jitscope_must_allocate(comparison->doubts.count + 1, sizeof *ranks);
    jitscope_json_set(head, "unsure_groups", doubts_json(comparison, by_total, ranks));
    struct jitscope_json_list list = jitscope_json_list_begin(stream, head, "rows");
    entry_list entries = rank(comparison, by_total);
    for (size_t i = 0; i < JITSCOPE_MIN(entries.count, limit); i++)
        jitscope_json_list_add(&list, entry_json(comparison, entries.items[i].pair, ranks));
    jitscope_json_list_end(&list);
    free(ranks);
    free(entries.items);
}
