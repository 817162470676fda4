/* The call tree, and the callers or callees of one function. */
#include "profiler/report/branches.h"
#include "profiler/report/describe.h"
#include "profiler/report/views.h"

/* Deeper levels start again at the left with their depth spelled out, so that names stay in sight. */
enum { INDENT = 2, LEVELS_INDENTED = 16 };

static struct jitscope_walk walk_of(const struct jitscope_view *view) {
    return (struct jitscope_walk){.selection = view->selection,
                                  .root = view->root,
                                  .inverted = view->inverted,
                                  .least_percent = view->least_percent};
}

struct text_tree {
    const struct jitscope_selection *selection;
    struct jitscope_grid grid;
};

static void add_text_row(void *context, const struct jitscope_row *row, uint32_t depth) {
    struct text_tree *tree = context;
    jitscope_grid_share(&tree->grid, row->total, tree->selection->whole, false);
    if (row->self)
        jitscope_grid_share(&tree->grid, row->self, tree->selection->whole, true);
    else
        jitscope_grid_skip(&tree->grid, 1);
    jitscope_describe_kind(&tree->grid, tree->selection->recording, row);
    jitscope_grid_count(&tree->grid, depth < LEVELS_INDENTED ? 0 : depth);
    jitscope_grid_format(&tree->grid, JITSCOPE_STYLE_PLAIN, "%*s%s", (int)(depth % LEVELS_INDENTED * INDENT),
                         "", row->name);
    jitscope_describe_place(&tree->grid, row);
}

void jitscope_view_tree_text(const struct jitscope_view *view) {
    const struct jitscope_column columns[] = {
        {"Total", JITSCOPE_COLUMN_NUMBER, false},
        {"Self", JITSCOPE_COLUMN_NUMBER, false},
        {"Kind", JITSCOPE_COLUMN_WORD, true},
        {"Depth", JITSCOPE_COLUMN_NUMBER, false},
        {view->inverted ? "Function, then its callers" : "Function, then its callees", JITSCOPE_COLUMN_WIDE,
         false},
        {"Where", JITSCOPE_COLUMN_PATH, true},
    };
    struct text_tree tree = {view->selection, JITSCOPE_GRID_OF(columns)};
    struct jitscope_walk walk = walk_of(view);
    walk.visit = add_text_row;
    walk.context = &tree;
    bool pruned = jitscope_branches_walk(&walk), empty = !tree.grid.cells.count;

    struct jitscope_terminal terminal = jitscope_terminal_of(view->stream);
    jitscope_describe_selection(view->selection, &terminal);
    jitscope_grid_finish(&tree.grid, &terminal);
    if (pruned)
        jitscope_terminal_say(&terminal, JITSCOPE_STYLE_FAINT,
                              "Branches under %g%% of this tree are left out; --min-share 0 shows all.",
                              view->least_percent);
    else if (empty)
        jitscope_terminal_say(&terminal, JITSCOPE_STYLE_PLAIN, "There are no samples to show.");
    jitscope_describe_notes(view->selection->recording, &terminal);
}

struct json_tree {
    const struct jitscope_recording *recording;
    struct jitscope_json_list rows;
};

static void add_json_row(void *context, const struct jitscope_row *row, uint32_t depth) {
    struct json_tree *tree = context;
    json_t *object = jitscope_describe_function_json(tree->recording, row);
    jitscope_json_set_count(object, "depth", depth);
    jitscope_json_list_add(&tree->rows, object);
}

void jitscope_view_tree_json(const struct jitscope_view *view) {
    json_t *head = jitscope_describe_selection_json(view->selection);
    struct json_tree tree = {view->selection->recording,
                             jitscope_json_list_begin(view->stream, head, "rows")};
    struct jitscope_walk walk = walk_of(view);
    walk.visit = add_json_row;
    walk.context = &tree;
    jitscope_branches_walk(&walk);
    jitscope_json_list_end(&tree.rows);
}
