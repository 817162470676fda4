/* The table of functions, lines, files, modules or threads. */
#include "profiler/report/ranking.h"

#include <inttypes.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/report/short_name.h"
#include "profiler/report/spending.h"
#include "profiler/report/waits.h"

/* In text, a tier with more compilations than this shows only those that have samples. */
enum { ALL_BODIES_UP_TO = 8 };

enum { COLUMNS_BEFORE_COUNT = 6, BRIEF_NAME_WIDTH = 48 };

static jitscope_rows sorted_rows(const struct jitscope_view *view) {
    jitscope_rows rows = jitscope_tally(view->selection, view->grouping);
    jitscope_rows_sort(&rows, view->by_total);
    return rows;
}

static bool leads_with_waits(const struct jitscope_view *view) {
    return view->selection->recording->is_wall && view->grouping == JITSCOPE_BY_FUNCTION;
}

/* Returns NULL unless the table shows them. */
static struct jitscope_thread_states *states_of_threads(const struct jitscope_view *view) {
    return view->selection->recording->is_wall && view->grouping == JITSCOPE_BY_THREAD
               ? jitscope_tally_states(view->selection)
               : NULL;
}

/* ---- Text ---- */

static void add_shares(struct jitscope_grid *grid, const struct jitscope_view *view,
                       const struct jitscope_row *row) {
    jitscope_grid_share(grid, row->self, view->selection->whole, true);
    jitscope_grid_share(grid, row->total, view->selection->whole, false);
    jitscope_grid_number(grid, jitscope_recording_whole_samples(view->selection->recording, row->self));
}

/* A part of the function above it. */
static void add_part(struct jitscope_grid *grid, const struct jitscope_view *view, uint64_t self,
                     uint64_t compilations, uint64_t code_size, char *label) {
    jitscope_grid_share(grid, self, view->selection->whole, false);
    jitscope_grid_skip(grid, 1);
    jitscope_grid_format(grid, JITSCOPE_STYLE_PLAIN, "%" PRIu64,
                         jitscope_recording_whole_samples(view->selection->recording, self));
    jitscope_grid_skip(grid, 1);
    jitscope_grid_count(grid, compilations);
    jitscope_grid_count(grid, code_size);
    jitscope_grid_skip(grid, 1);
    jitscope_grid_text(grid, JITSCOPE_STYLE_FAINT, label);
    jitscope_grid_end_row(grid);
    free(label);
}

static void add_split(struct jitscope_grid *grid, const struct jitscope_view *view,
                      struct jitscope_bodies bodies, uint64_t inlined_self) {
    jitscope_tiers tiers = jitscope_bodies_tiers(bodies);
    for (size_t t = 0; t < tiers.count; t++) {
        const struct jitscope_tier *tier = &tiers.items[t];
        if (*tier->name || tiers.count > 1)
            add_part(grid, view, tier->self, tier->compilations, tier->code_size,
                     jitscope_must_format("  %s", *tier->name ? tier->name : "no tier"));
        for (size_t i = 0; bodies.count > 1 && i < bodies.count; i++) {
            const struct jitscope_compiled_body *body = &bodies.items[i];
            if (body->compilation->tier == tier->name &&
                (body->self || (tier->compilations <= ALL_BODIES_UP_TO && !body->compilation->is_duplicate)))
                add_part(grid, view, body->self, 0, body->compilation->size,
                         jitscope_must_format("    #%zu at %.3f s", i + 1,
                                              jitscope_seconds(body->compilation->loaded)));
        }
    }
    if (inlined_self && bodies.count)
        add_part(grid, view, inlined_self, 0, 0, jitscope_must_format("  inlined"));
    free(tiers.items);
}

static void add_values(struct jitscope_grid *grid, const char *verb,
                       const struct jitscope_top_values *values) {
    for (size_t i = 0; i < values->count; i++) {
        jitscope_grid_skip(grid, COLUMNS_BEFORE_COUNT);
        jitscope_grid_format(grid, JITSCOPE_STYLE_FAINT, "%" PRIu64, values->items[i].count);
        jitscope_grid_format(grid, JITSCOPE_STYLE_FAINT, "  %3.0f%% %s %s",
                             jitscope_percent(values->items[i].count, values->total), verb,
                             values->items[i].label);
        jitscope_grid_end_row(grid);
    }
}

static void add_name(struct jitscope_grid *grid, const struct jitscope_view *view,
                     const struct jitscope_row *row) {
    char *shorter = view->is_brief ? jitscope_short_name(row->name, BRIEF_NAME_WIDTH) : NULL;
    jitscope_grid_text(grid, JITSCOPE_STYLE_PLAIN, shorter ? shorter : row->name);
    free(shorter);
}

static void add_spending(struct jitscope_grid *grid, const struct jitscope_spending *spending,
                         const struct jitscope_row *row) {
    char *text = spending->expenses.count ? jitscope_spending_describe(spending, row) : NULL;
    jitscope_grid_text(grid, JITSCOPE_STYLE_SOURCE, text ? text : "");
    free(text);
}

static void print_functions(const struct jitscope_view *view, const struct jitscope_terminal *terminal,
                            const struct jitscope_row *rows, size_t count) {
    const struct jitscope_column columns[] = {
        {"Self", JITSCOPE_COLUMN_NUMBER, false},
        {"Total", JITSCOPE_COLUMN_NUMBER, false},
        {"Samples", JITSCOPE_COLUMN_NUMBER, true},
        {"Kind", JITSCOPE_COLUMN_WORD, true},
        {"Compiled", JITSCOPE_COLUMN_NUMBER, !view->split},
        {"Bytes", JITSCOPE_COLUMN_NUMBER, false},
        {"Entries", JITSCOPE_COLUMN_NUMBER, false},
        {"Function", JITSCOPE_COLUMN_TEXT, false},
        {view->grouping == JITSCOPE_BY_LINE ? "Line" : "Where", JITSCOPE_COLUMN_PATH, false},
        {"Spent on", JITSCOPE_COLUMN_TEXT, false},
    };
    struct jitscope_grid grid = JITSCOPE_GRID_OF(columns);
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&grid.cells, count * grid.column_count));
    struct jitscope_spending spending = jitscope_spending_make(view->selection, view->grouping);
    struct jitscope_history history =
        view->split ? jitscope_history_make(view->selection) : (struct jitscope_history){0};
    for (const struct jitscope_row *row = rows; row < rows + count; row++) {
        struct jitscope_bodies bodies =
            view->split ? jitscope_history_of(&history, row->subject) : (struct jitscope_bodies){0};
        jitscope_rows_fetch_ahead(view->selection->recording, row, rows + count);
        add_shares(&grid, view, row);
        jitscope_describe_kind(&grid, view->selection->recording, row);
        jitscope_grid_count(&grid, jitscope_bodies_compiled(bodies));
        jitscope_grid_count(&grid, jitscope_bodies_code_size(bodies));
        const struct jitscope_function_counts *counts = jitscope_counts_of(view->counts, row->subject);
        if (counts && counts->has_entries)
            jitscope_grid_format(&grid, JITSCOPE_STYLE_PLAIN, "%" PRIu64, counts->entries);
        else
            jitscope_grid_skip(&grid, 1);
        add_name(&grid, view, row);
        jitscope_describe_place(&grid, row);
        add_spending(&grid, &spending, row);
        if (view->split)
            add_split(&grid, view, bodies, history.inlined_self[row->subject]);
        if (counts) {
            add_values(&grid, "calls", &counts->targets);
            add_values(&grid, "size", &counts->sizes);
        }
    }
    jitscope_grid_finish(&grid, terminal);
    jitscope_spending_free(&spending);
    jitscope_history_free(&history);
}

static void print_paths(const struct jitscope_view *view, const struct jitscope_terminal *terminal,
                        const struct jitscope_row *rows, size_t count) {
    const struct jitscope_column columns[] = {
        {"Self", JITSCOPE_COLUMN_NUMBER, false},
        {"Total", JITSCOPE_COLUMN_NUMBER, false},
        {"Samples", JITSCOPE_COLUMN_NUMBER, true},
        {"Module", JITSCOPE_COLUMN_TEXT, false},
        {view->grouping == JITSCOPE_BY_FILE ? "File" : "Path", JITSCOPE_COLUMN_PATH, false},
    };
    struct jitscope_grid grid = JITSCOPE_GRID_OF(columns);
    for (const struct jitscope_row *row = rows; row < rows + count; row++) {
        add_shares(&grid, view, row);
        if (view->grouping == JITSCOPE_BY_FILE) {
            jitscope_grid_skip(&grid, 1);
            jitscope_grid_text(&grid, JITSCOPE_STYLE_PLAIN, row->name);
        } else {
            bool is_path = *row->name == '/';
            jitscope_grid_text(&grid, JITSCOPE_STYLE_PLAIN,
                               is_path ? jitscope_text_base_name(row->name) : row->name);
            jitscope_grid_text(&grid, JITSCOPE_STYLE_FAINT, is_path ? row->name : "");
        }
    }
    jitscope_grid_finish(&grid, terminal);
}

static void print_threads(const struct jitscope_view *view, const struct jitscope_terminal *terminal,
                          const struct jitscope_row *rows, size_t count) {
    static const struct jitscope_column columns[] = {
        {"Share", JITSCOPE_COLUMN_NUMBER, false},    {"Samples", JITSCOPE_COLUMN_NUMBER, true},
        {"Running", JITSCOPE_COLUMN_NUMBER, false},  {"Kernel", JITSCOPE_COLUMN_NUMBER, false},
        {"Runnable", JITSCOPE_COLUMN_NUMBER, false}, {"Waiting", JITSCOPE_COLUMN_NUMBER, false},
        {"TID", JITSCOPE_COLUMN_NUMBER, false},      {"Thread", JITSCOPE_COLUMN_TEXT, false},
        {"PID", JITSCOPE_COLUMN_NUMBER, true},       {"Process", JITSCOPE_COLUMN_TEXT, true},
    };
    struct jitscope_grid grid = JITSCOPE_GRID_OF(columns);
    struct jitscope_thread_states *states = states_of_threads(view);
    for (const struct jitscope_row *row = rows; row < rows + count; row++) {
        const struct jitscope_thread *thread = &view->selection->recording->threads.items[row->subject];
        jitscope_grid_share(&grid, row->self, view->selection->whole, true);
        jitscope_grid_count(&grid, jitscope_recording_whole_samples(view->selection->recording, row->self));
        for (unsigned state = 0; states && state < JITSCOPE_STATE_COUNT; state++)
            jitscope_grid_format(
                &grid, JITSCOPE_STYLE_PLAIN, "%.3f s",
                jitscope_recording_seconds(view->selection->recording, states[row->subject].weights[state]));
        jitscope_grid_skip(&grid, states ? 0 : JITSCOPE_STATE_COUNT);
        jitscope_grid_count(&grid, thread->tid);
        jitscope_grid_text(&grid, JITSCOPE_STYLE_PLAIN, thread->name);
        jitscope_grid_count(&grid, thread->pid);
        jitscope_grid_text(&grid, JITSCOPE_STYLE_FAINT, thread->process_name);
    }
    jitscope_grid_finish(&grid, terminal);
    free(states);
}

size_t jitscope_ranking_print(const struct jitscope_view *view, const struct jitscope_terminal *terminal) {
    jitscope_rows rows = sorted_rows(view);
    size_t shown = JITSCOPE_MIN(rows.count, view->limit);
    while (view->is_brief && shown && !rows.items[shown - 1].self)
        shown--;
    if (leads_with_waits(view))
        jitscope_waits_print(view->selection, view->limit, terminal);
    if (!rows.count)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_PLAIN, "There are no samples to show.");
    else if (view->grouping <= JITSCOPE_BY_LINE)
        print_functions(view, terminal, rows.items, shown);
    else if (view->grouping == JITSCOPE_BY_THREAD)
        print_threads(view, terminal, rows.items, shown);
    else
        print_paths(view, terminal, rows.items, shown);
    free(rows.items);
    return rows.count;
}

void jitscope_view_table_text(const struct jitscope_view *view) {
    struct jitscope_terminal terminal = jitscope_terminal_of(view->stream);
    jitscope_describe_selection(view->selection, &terminal);
    jitscope_describe_rest(view->limit, jitscope_ranking_print(view, &terminal), &terminal);
    jitscope_describe_notes(view->selection->recording, &terminal);
}

/* ---- JSON ---- */

static json_t *tiers_json(const struct jitscope_recording *recording, struct jitscope_bodies bodies) {
    jitscope_tiers tiers = jitscope_bodies_tiers(bodies);
    json_t *list = json_array();
    for (size_t i = 0; i < tiers.count; i++) {
        json_t *tier = json_object();
        jitscope_json_set(tier, "tier", jitscope_json_text(tiers.items[i].name));
        jitscope_json_set_count(tier, "compilations", tiers.items[i].compilations);
        jitscope_json_set_count(tier, "code_size", tiers.items[i].code_size);
        jitscope_describe_samples_json(tier, "self", recording, tiers.items[i].self);
        jitscope_json_append(list, tier);
    }
    free(tiers.items);
    return list;
}

static json_t *bodies_json(const struct jitscope_recording *recording, struct jitscope_bodies bodies) {
    json_t *list = json_array();
    for (size_t i = 0; i < bodies.count; i++) {
        const struct jitscope_compilation *compilation = bodies.items[i].compilation;
        json_t *body = jitscope_describe_compilation_json(compilation);
        jitscope_json_set_count(body, "number", i + 1);
        jitscope_json_set(body, "loaded", jitscope_json_seconds(compilation->loaded));
        jitscope_json_set(body, "unloaded",
                          compilation->unloaded == JITSCOPE_NEVER
                              ? json_null()
                              : jitscope_json_seconds(compilation->unloaded));
        jitscope_describe_samples_json(body, "self", recording, bodies.items[i].self);
        jitscope_json_append(list, body);
    }
    return list;
}

void jitscope_ranking_add_history(json_t *row, const struct jitscope_recording *recording,
                                  struct jitscope_bodies bodies, bool split) {
    jitscope_json_set_count(row, "compilations", jitscope_bodies_compiled(bodies));
    jitscope_json_set_count(row, "code_size", jitscope_bodies_code_size(bodies));
    jitscope_json_set(row, "tiers", tiers_json(recording, bodies));
    if (split)
        jitscope_json_set(row, "split", bodies_json(recording, bodies));
}

static json_t *row_json(const struct jitscope_view *view, const struct jitscope_history *history,
                        const struct jitscope_thread_states *states, const struct jitscope_row *row) {
    const struct jitscope_recording *recording = view->selection->recording;
    json_t *object = view->grouping <= JITSCOPE_BY_LINE ? jitscope_describe_function_json(recording, row)
                                                        : jitscope_describe_row_json(recording, row);
    if (view->grouping == JITSCOPE_BY_FUNCTION) {
        jitscope_describe_samples_json(object, "inlined_self", recording,
                                       history->inlined_self[row->subject]);
        jitscope_ranking_add_history(object, recording, jitscope_history_of(history, row->subject),
                                     view->split);
        const struct jitscope_function_counts *counts = jitscope_counts_of(view->counts, row->subject);
        if (counts)
            jitscope_json_set(object, "counts", jitscope_counts_json(counts));
    } else if (view->grouping == JITSCOPE_BY_THREAD) {
        const struct jitscope_thread *thread = &recording->threads.items[row->subject];
        jitscope_json_set_count(object, "tid", thread->tid);
        jitscope_json_set_count(object, "pid", thread->pid);
        jitscope_json_set(object, "process", jitscope_json_text(thread->process_name));
        if (states)
            jitscope_json_set(object, "states",
                              jitscope_describe_states_json(recording, states[row->subject].weights));
    }
    return object;
}

void jitscope_view_table_json(const struct jitscope_view *view) {
    jitscope_rows rows = sorted_rows(view);
    struct jitscope_history history = jitscope_history_make(view->selection);
    struct jitscope_thread_states *states = states_of_threads(view);
    json_t *head = jitscope_describe_selection_json(view->selection);
    if (leads_with_waits(view))
        jitscope_json_set(head, "waits", jitscope_waits_json(view->selection, view->limit));
    struct jitscope_json_list list = jitscope_json_list_begin(view->stream, head, "rows");
    bool has_spending = view->selection->program && view->grouping <= JITSCOPE_BY_LINE;
    struct jitscope_spending spending = has_spending ? jitscope_spending_make(view->selection, view->grouping)
                                                     : (struct jitscope_spending){0};
    for (size_t i = 0; i < JITSCOPE_MIN(rows.count, view->limit); i++) {
        json_t *row = row_json(view, &history, states, &rows.items[i]);
        if (has_spending)
            jitscope_json_set(row, "spent_on", jitscope_spending_json(&spending, &rows.items[i]));
        jitscope_json_list_add(&list, row);
    }
    jitscope_json_list_end(&list);
    jitscope_spending_free(&spending);
    free(states);
    jitscope_history_free(&history);
    free(rows.items);
}
