#include "profiler/report/tally.h"

#include <string.h>

#include "base/must.h"
#include "base/radix_sort.h"
#include "profiler/report/numbering.h"
#include "profiler/report/sums.h"

struct tally {
    const struct jitscope_selection *selection;
    enum jitscope_grouping grouping;
    jitscope_rows rows;
    struct jitscope_table rows_by_key; /* row numbers, from 1 */
    struct jitscope_table sources;     /* numbers for pairs of a function and a file */
    struct jitscope_table files;
};

struct jitscope_row jitscope_row_describing(const struct jitscope_function *function) {
    return (struct jitscope_row){.name = function->name,
                                 .module = function->module,
                                 .file = function->file,
                                 .line = function->line,
                                 .column = function->column,
                                 .shares_line = function->shares_line};
}

struct jitscope_row jitscope_row_of_function(const struct jitscope_recording *recording, uint32_t function) {
    struct jitscope_row row = jitscope_row_describing(jitscope_function_at(recording, function));
    row.subject = function;
    return row;
}

static uint64_t key_of(struct tally *tally, const struct jitscope_frame *frame) {
    switch (tally->grouping) {
    case JITSCOPE_BY_LINE: {
        uint32_t file = jitscope_number_of(
            &tally->files, (uintptr_t)jitscope_frame_file(tally->selection->recording, frame));
        uint32_t source = jitscope_number_of(&tally->sources, jitscope_table_pair(frame->function, file));
        return jitscope_table_pair(source, frame->line);
    }
    case JITSCOPE_BY_FILE:
        return (uintptr_t)jitscope_frame_file(tally->selection->recording, frame);
    default:
        return (uintptr_t)tally->selection->recording->functions.items[frame->function].module;
    }
}

static struct jitscope_row new_row(const struct tally *tally, const struct jitscope_frame *frame) {
    struct jitscope_row row = jitscope_row_of_function(tally->selection->recording, frame->function);
    const char *file = jitscope_frame_file(tally->selection->recording, frame);
    switch (tally->grouping) {
    case JITSCOPE_BY_LINE:
        row.shares_line &= row.file == file && row.line == frame->line;
        row.column = row.shares_line ? row.column : 0;
        row.file = file;
        row.line = frame->line;
        return row;
    case JITSCOPE_BY_FILE:
        return (struct jitscope_row){
            .name = *file ? file : "[no source]", .module = "", .file = file, .subject = row.subject};
    default:
        return (struct jitscope_row){.name = *row.module ? row.module : "[no module]",
                                     .module = row.module,
                                     .file = "",
                                     .subject = row.subject};
    }
}

static uint32_t row_of(struct tally *tally, const struct jitscope_frame *frame) {
    const bool *listed = tally->grouping <= JITSCOPE_BY_LINE ? tally->selection->functions_chosen : NULL;
    if (listed && !listed[frame->function])
        return 0;
    uint32_t row = tally->grouping == JITSCOPE_BY_FUNCTION
                       ? frame->function
                       : jitscope_number_of(&tally->rows_by_key, key_of(tally, frame)) - 1;
    if (row >= tally->rows.count)
        JITSCOPE_MUST_APPEND(&tally->rows, new_row(tally, frame));
    return row << JITSCOPE_ROW_SHIFT | (frame->inlined ? JITSCOPE_ROW_IS_INLINED : 0) |
           JITSCOPE_ROW_IS_LISTED;
}

/* Neighbouring frames mostly do. */
static bool count_alike(const struct tally *tally, const struct jitscope_frame *a,
                        const struct jitscope_frame *b) {
    return a->function == b->function && a->inlined == b->inlined && a->file == b->file &&
           (tally->grouping != JITSCOPE_BY_LINE || a->line == b->line);
}

/* Returns an item for each frame, to be freed. */
static uint32_t *find_rows(struct tally *tally) {
    const struct jitscope_recording *recording = tally->selection->recording;
    if (tally->grouping == JITSCOPE_BY_FUNCTION) {
        jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&tally->rows, recording->functions.count));
        for (uint32_t i = 0; i < recording->functions.count; i++)
            JITSCOPE_MUST_APPEND(&tally->rows, jitscope_row_of_function(recording, i));
    }
    uint32_t *frame_rows = jitscope_must_allocate(recording->frames.count, sizeof *frame_rows);
    for (size_t i = 0; i < recording->frames.count; i++) {
        const struct jitscope_frame *frame = &recording->frames.items[i];
        frame_rows[i] =
            i > 0 && count_alike(tally, frame, frame - 1) ? frame_rows[i - 1] : row_of(tally, frame);
    }
    return frame_rows;
}

static jitscope_rows tally_frames(const struct jitscope_selection *selection,
                                  enum jitscope_grouping grouping) {
    struct tally tally = {.selection = selection, .grouping = grouping};
    uint32_t *frame_rows = find_rows(&tally);
    size_t count = tally.rows.count;
    struct jitscope_row_sums *sums = jitscope_row_sums_make(selection, frame_rows, count);
    tally.rows.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct jitscope_row row = tally.rows.items[i];
        row.self = sums[i].self;
        row.total = sums[i].total;
        row.inlined = sums[i].inlined;
        if (row.total)
            tally.rows.items[tally.rows.count++] = row;
    }
    free(sums);
    free(frame_rows);
    jitscope_table_free(&tally.rows_by_key);
    jitscope_table_free(&tally.sources);
    jitscope_table_free(&tally.files);
    return tally.rows;
}

static jitscope_rows tally_threads(const struct jitscope_selection *selection) {
    const struct jitscope_recording *recording = selection->recording;
    struct jitscope_thread_states *states = jitscope_tally_states(selection);
    jitscope_rows rows = {0};
    for (uint32_t i = 0; i < recording->threads.count; i++) {
        struct jitscope_row row = {recording->threads.items[i].name, "", "", .subject = i};
        for (unsigned state = 0; state < JITSCOPE_STATE_COUNT; state++)
            row.total = row.self += states[i].weights[state];
        if (row.total)
            JITSCOPE_MUST_APPEND(&rows, row);
    }
    free(states);
    return rows;
}

struct jitscope_thread_states *jitscope_tally_states(const struct jitscope_selection *selection) {
    struct jitscope_thread_states *threads =
        jitscope_must_allocate(selection->recording->threads.count, sizeof *threads);
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));)
        threads[sample->thread].weights[sample->measure.state] += jitscope_sample_weight(sample);
    return threads;
}

jitscope_rows jitscope_tally(const struct jitscope_selection *selection, enum jitscope_grouping grouping) {
    return grouping == JITSCOPE_BY_THREAD ? tally_threads(selection) : tally_frames(selection, grouping);
}

struct jitscope_row *jitscope_tally_every_function(const struct jitscope_selection *selection) {
    struct jitscope_row *all = jitscope_must_allocate(selection->recording->functions.count, sizeof *all);
    for (uint32_t i = 0; i < selection->recording->functions.count; i++)
        all[i] = jitscope_row_of_function(selection->recording, i);
    jitscope_rows rows = tally_frames(selection, JITSCOPE_BY_FUNCTION);
    for (size_t i = 0; i < rows.count; i++)
        all[rows.items[i].subject] = rows.items[i];
    free(rows.items);
    return all;
}

static int compare_lines(const void *left, const void *right) {
    const struct jitscope_row *a = left, *b = right;
    return a->line != b->line ? JITSCOPE_COMPARE(a->line, b->line) : strcmp(a->file, b->file);
}

static void sort_falling(struct jitscope_sort_item *order, const jitscope_rows *rows, bool by_total) {
    for (size_t i = 0; i < rows->count; i++) {
        const struct jitscope_row *row = &rows->items[order[i].index];
        order[i].key = ~(by_total ? row->total : row->self);
    }
    jitscope_must_succeed(jitscope_radix_sort(order, rows->count));
}

static bool are_tied(const struct jitscope_row *a, const struct jitscope_row *b) {
    return a->self == b->self && a->total == b->total && a->subject == b->subject;
}

void jitscope_rows_sort(jitscope_rows *rows, bool by_total) {
    struct jitscope_sort_item *order = jitscope_must_allocate(rows->count, sizeof *order);
    for (uint32_t i = 0; i < rows->count; i++)
        order[i] = (struct jitscope_sort_item){rows->items[i].subject, i};
    /* The last key comes first, since each sort keeps the order of the one before among equals. */
    jitscope_must_succeed(jitscope_radix_sort(order, rows->count));
    sort_falling(order, rows, !by_total);
    sort_falling(order, rows, by_total);
    struct jitscope_row *sorted = jitscope_must_allocate(rows->count, sizeof *sorted);
    for (size_t i = 0; i < rows->count; i++)
        sorted[i] = rows->items[order[i].index];
    for (size_t first = 0, end = 1; first < rows->count; first = end++) {
        while (end < rows->count && are_tied(&sorted[first], &sorted[end]))
            end++;
        if (end - first > 1)
            qsort(sorted + first, end - first, sizeof *sorted, compare_lines);
    }
    free(order);
    free(rows->items);
    *rows = (jitscope_rows){sorted, rows->count, rows->count};
}
