#include "profiler/report/spending.h"

#include "profiler/report/describe.h"
#include "profiler/report/numbering.h"

enum { EXPENSES_IN_JSON = 10 };

struct row_key {
    const char *file;
    uint32_t function;
    uint32_t line;
};

static struct row_key key_of(const struct jitscope_spending *spending, uint32_t function, const char *file,
                             uint32_t line) {
    return spending->by_line ? (struct row_key){file, function, line} : (struct row_key){NULL, function, 0};
}

static int compare_expenses(const void *left, const void *right) {
    const struct jitscope_expense *a = left, *b = right;
    if (a->row != b->row)
        return JITSCOPE_COMPARE(a->row, b->row);
    return a->weight != b->weight ? JITSCOPE_COMPARE(b->weight, a->weight) : strcmp(a->name, b->name);
}

static void add_expenses(struct jitscope_spending *spending, const struct jitscope_selection *selection) {
    struct jitscope_table names = {0}, expenses = {0};
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));) {
        if (!sample->spent_on)
            continue;
        const struct jitscope_frame *frame =
            jitscope_site_leaf(selection->recording, jitscope_sample_leaf(sample));
        struct row_key key =
            key_of(spending, frame->function, jitscope_frame_file(selection->recording, frame), frame->line);
        uint32_t row = jitscope_must_have_number(jitscope_strings_add(&spending->rows, &key, sizeof key));
        uint32_t name = jitscope_number_of(&names, (uintptr_t)sample->spent_on);
        uint32_t index = jitscope_number_of(&expenses, jitscope_table_pair(row, name)) - 1;
        if (index >= spending->expenses.count)
            JITSCOPE_MUST_APPEND(&spending->expenses, (struct jitscope_expense){row, sample->spent_on, 0});
        spending->expenses.items[index].weight += jitscope_sample_weight(sample);
    }
    jitscope_table_free(&expenses);
    jitscope_table_free(&names);
}

struct jitscope_spending jitscope_spending_make(const struct jitscope_selection *selection,
                                                enum jitscope_grouping grouping) {
    struct jitscope_spending spending = {.recording = selection->recording,
                                         .by_line = grouping == JITSCOPE_BY_LINE};
    if (!selection->program)
        return spending;
    add_expenses(&spending, selection);
    JITSCOPE_ARRAY_SORT(&spending.expenses, compare_expenses);
    spending.ends = jitscope_must_allocate(spending.rows.list.count + 1, sizeof *spending.ends);
    for (uint32_t i = 0; i < spending.expenses.count; i++)
        spending.ends[spending.expenses.items[i].row] = i + 1;
    return spending;
}

void jitscope_spending_free(struct jitscope_spending *spending) {
    jitscope_strings_free(&spending->rows);
    free(spending->expenses.items);
    free(spending->ends);
}

/* Returns the row's largest expenses, up to `most` of them. */
static const struct jitscope_expense *expenses_of(const struct jitscope_spending *spending,
                                                  const struct jitscope_row *row, size_t most,
                                                  size_t *count_out) {
    struct row_key key = key_of(spending, row->subject, row->file, row->line);
    uint32_t number = jitscope_strings_find(&spending->rows, &key, sizeof key);
    *count_out = number ? JITSCOPE_MIN(most, spending->ends[number] - spending->ends[number - 1]) : 0;
    return number ? &spending->expenses.items[spending->ends[number - 1]] : NULL;
}

char *jitscope_spending_describe(const struct jitscope_spending *spending, const struct jitscope_row *row) {
    size_t count;
    const struct jitscope_expense *expenses = expenses_of(spending, row, JITSCOPE_NAMED_EXPENSES, &count);
    char *text = jitscope_must_have(strdup(""));
    for (size_t i = 0; i < count; i++) {
        double percent = jitscope_percent(expenses[i].weight, row->self);
        /* A sum has no code of its own, so nothing else tells what is in it. */
        if (percent < JITSCOPE_NAMED_EXPENSE_PERCENT &&
            spending->recording->functions.items[row->subject].kind != JITSCOPE_FUNCTION_RUNTIME)
            break;
        char *start = text;
        text = jitscope_must_format("%s%s%s %.0f%%", start, i ? ", " : "", expenses[i].name, percent);
        free(start);
    }
    return text;
}

json_t *jitscope_spending_json(const struct jitscope_spending *spending, const struct jitscope_row *row) {
    size_t count;
    const struct jitscope_expense *expenses = expenses_of(spending, row, EXPENSES_IN_JSON, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *expense = json_object();
        jitscope_json_set(expense, "name", jitscope_json_text(expenses[i].name));
        jitscope_describe_samples_json(expense, "self", spending->recording, expenses[i].weight);
        jitscope_json_append(list, expense);
    }
    return list;
}
