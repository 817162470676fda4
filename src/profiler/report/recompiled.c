/* The functions that a JIT compiled over and over. */
#include <inttypes.h>

#include "base/must.h"
#include "profiler/report/ranking.h"

struct repeat {
    struct jitscope_row row;
    struct jitscope_bodies bodies;
    uint32_t repeats;
};

typedef JITSCOPE_ARRAY(struct repeat) repeat_list;

static int compare_repeats(const void *left, const void *right) {
    const struct repeat *a = left, *b = right;
    if (a->repeats != b->repeats)
        return JITSCOPE_COMPARE(b->repeats, a->repeats);
    return a->row.self != b->row.self ? JITSCOPE_COMPARE(b->row.self, a->row.self)
                                      : JITSCOPE_COMPARE(a->row.subject, b->row.subject);
}

static repeat_list find_repeats(const struct jitscope_selection *selection,
                                const struct jitscope_history *history) {
    struct jitscope_row *rows = jitscope_tally_every_function(selection);
    repeat_list list = {0};
    for (uint32_t i = 0; i < selection->recording->functions.count; i++) {
        struct jitscope_bodies bodies = jitscope_history_of(history, i);
        if (bodies.count < JITSCOPE_RECOMPILED_OFTEN ||
            (selection->functions_chosen && !selection->functions_chosen[i]) ||
            (selection->program &&
             jitscope_program_view_shows(selection->program, i) == JITSCOPE_PROGRAM_HIDES))
            continue;
        uint32_t repeats = jitscope_bodies_repeats(bodies);
        if (repeats >= JITSCOPE_RECOMPILED_OFTEN)
            JITSCOPE_MUST_APPEND(&list, (struct repeat){rows[i], bodies, repeats});
    }
    JITSCOPE_ARRAY_SORT(&list, compare_repeats);
    free(rows);
    return list;
}

static void add_tiers(struct jitscope_grid *grid, struct jitscope_bodies bodies) {
    jitscope_tiers tiers = jitscope_bodies_tiers(bodies);
    struct jitscope_buffer text = {0};
    for (size_t i = 0; i < tiers.count; i++)
        if (*tiers.items[i].name)
            jitscope_buffer_printf(&text, "%s%" PRIu32 " %s", text.size ? ", " : "",
                                   tiers.items[i].compilations, tiers.items[i].name);
    jitscope_grid_text(grid, JITSCOPE_STYLE_PLAIN, text.data ? (const char *)text.data : "");
    jitscope_buffer_free(&text);
    free(tiers.items);
}

void jitscope_view_recompiled_text(const struct jitscope_view *view) {
    static const struct jitscope_column columns[] = {
        {"Compiled", JITSCOPE_COLUMN_NUMBER, false}, {"Bytes", JITSCOPE_COLUMN_NUMBER, true},
        {"Self", JITSCOPE_COLUMN_NUMBER, false},     {"Function", JITSCOPE_COLUMN_TEXT, false},
        {"Where", JITSCOPE_COLUMN_PATH, true},       {"Tiers", JITSCOPE_COLUMN_TEXT, false},
    };
    struct jitscope_terminal terminal = jitscope_terminal_of(view->stream);
    struct jitscope_history history = jitscope_history_make(view->selection);
    repeat_list list = find_repeats(view->selection, &history);
    struct jitscope_grid grid = JITSCOPE_GRID_OF(columns);
    for (size_t i = 0; i < JITSCOPE_MIN(list.count, view->limit); i++) {
        const struct repeat *it = &list.items[i];
        jitscope_grid_count(&grid, it->bodies.count);
        jitscope_grid_count(&grid, jitscope_bodies_code_size(it->bodies));
        jitscope_grid_share(&grid, it->row.self, view->selection->whole, true);
        jitscope_grid_text(&grid, JITSCOPE_STYLE_PLAIN, it->row.name);
        jitscope_describe_place(&grid, &it->row);
        add_tiers(&grid, it->bodies);
    }
    jitscope_describe_selection(view->selection, &terminal);
    jitscope_grid_finish(&grid, &terminal);
    if (!list.count)
        jitscope_terminal_say(&terminal, JITSCOPE_STYLE_PLAIN,
                              "No process or isolate compiled a function %d times or more at one tier.",
                              JITSCOPE_RECOMPILED_OFTEN);
    jitscope_describe_rest(view->limit, list.count, &terminal);
    jitscope_describe_notes(view->selection->recording, &terminal);
    free(list.items);
    jitscope_history_free(&history);
}

void jitscope_view_recompiled_json(const struct jitscope_view *view) {
    struct jitscope_history history = jitscope_history_make(view->selection);
    repeat_list list = find_repeats(view->selection, &history);
    struct jitscope_json_list rows =
        jitscope_json_list_begin(view->stream, jitscope_describe_selection_json(view->selection), "rows");
    for (size_t i = 0; i < JITSCOPE_MIN(list.count, view->limit); i++) {
        json_t *row = jitscope_describe_function_json(view->selection->recording, &list.items[i].row);
        jitscope_ranking_add_history(row, view->selection->recording, list.items[i].bodies, true);
        jitscope_json_set_count(row, "repeats", list.items[i].repeats);
        jitscope_json_list_add(&rows, row);
    }
    jitscope_json_list_end(&rows);
    free(list.items);
    jitscope_history_free(&history);
}
