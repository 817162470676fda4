#include "profiler/report/tally.h"

#include <string.h>

#include "base/must.h"
#include "profiler/report/numbering.h"

struct tally {
    const struct jitscope_selection *selection;
    enum jitscope_grouping grouping;
    jitscope_rows rows;
    /* For each row, the end of the last subtree in its total. A node before that is a recursive call. */
    JITSCOPE_ARRAY(uint32_t) counted_until;
    struct jitscope_table rows_by_key; /* row numbers, from 1 */
    struct jitscope_table sources;     /* numbers for pairs of a function and a file */
    struct jitscope_table files;
};

struct jitscope_row jitscope_row_of_function(const struct jitscope_recording *recording, uint32_t function) {
    const struct jitscope_function *it = jitscope_function_at(recording, function);
    return (struct jitscope_row){
        .name = it->name, .module = it->module, .file = it->file, .line = it->line, .subject = function};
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
    case JITSCOPE_BY_MODULE:
        return (uintptr_t)tally->selection->recording->functions.items[frame->function].module;
    default:
        return frame->function;
    }
}

static struct jitscope_row new_row(const struct tally *tally, const struct jitscope_frame *frame) {
    struct jitscope_row row = jitscope_row_of_function(tally->selection->recording, frame->function);
    const char *file = jitscope_frame_file(tally->selection->recording, frame);
    switch (tally->grouping) {
    case JITSCOPE_BY_LINE:
        row.file = file;
        row.line = frame->line;
        return row;
    case JITSCOPE_BY_FILE:
        return (struct jitscope_row){
            .name = *file ? file : "[no source]", .module = "", .file = file, .subject = row.subject};
    case JITSCOPE_BY_MODULE:
        return (struct jitscope_row){.name = *row.module ? row.module : "[no module]",
                                     .module = row.module,
                                     .file = "",
                                     .subject = row.subject};
    default:
        return row;
    }
}

static uint32_t row_of(struct tally *tally, const struct jitscope_frame *frame) {
    uint32_t row = jitscope_number_of(&tally->rows_by_key, key_of(tally, frame)) - 1;
    if (row >= tally->rows.count) {
        JITSCOPE_MUST_APPEND(&tally->rows, new_row(tally, frame));
        JITSCOPE_MUST_APPEND(&tally->counted_until, 0);
    }
    return row;
}

static jitscope_rows tally_frames(const struct jitscope_selection *selection,
                                  enum jitscope_grouping grouping) {
    const struct jitscope_recording *recording = selection->recording;
    struct tally tally = {.selection = selection, .grouping = grouping};
    const bool *listed = grouping <= JITSCOPE_BY_LINE ? selection->functions_chosen : NULL;
    for (uint32_t i = 0; i < selection->node_count; i++) {
        const struct jitscope_node *node = &selection->nodes[i];
        if (node->frame == JITSCOPE_NONE)
            continue;
        const struct jitscope_frame *frame = &recording->frames.items[node->frame];
        if (listed && !listed[frame->function])
            continue;
        uint32_t index = row_of(&tally, frame);
        struct jitscope_row *row = &tally.rows.items[index];
        row->self += node->self;
        if (i >= tally.counted_until.items[index]) {
            tally.counted_until.items[index] = node->end;
            row->total += node->total;
            row->inlined += frame->inlined ? node->total : 0;
        }
    }
    free(tally.counted_until.items);
    jitscope_table_free(&tally.rows_by_key);
    jitscope_table_free(&tally.sources);
    jitscope_table_free(&tally.files);
    return tally.rows;
}

static jitscope_rows tally_threads(const struct jitscope_selection *selection) {
    const struct jitscope_recording *recording = selection->recording;
    uint64_t *weights = jitscope_must_allocate(recording->threads.count, sizeof *weights);
    for (size_t i = 0; i < recording->samples.count; i++) {
        const struct jitscope_sample *sample = &recording->samples.items[i];
        if (jitscope_selection_node_of(selection, sample) != JITSCOPE_NONE)
            weights[sample->thread] += sample->weight;
    }
    jitscope_rows rows = {0};
    for (uint32_t i = 0; i < recording->threads.count; i++)
        if (weights[i])
            JITSCOPE_MUST_APPEND(&rows,
                                 (struct jitscope_row){recording->threads.items[i].name, "", "", .subject = i,
                                                       .self = weights[i], .total = weights[i]});
    free(weights);
    return rows;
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

static int compare_by_self(const void *left, const void *right) {
    const struct jitscope_row *a = left, *b = right;
    if (a->self != b->self)
        return JITSCOPE_COMPARE(b->self, a->self);
    if (a->total != b->total)
        return JITSCOPE_COMPARE(b->total, a->total);
    if (a->subject != b->subject)
        return JITSCOPE_COMPARE(a->subject, b->subject);
    return a->line != b->line ? JITSCOPE_COMPARE(a->line, b->line) : strcmp(a->file, b->file);
}

static int compare_by_total(const void *left, const void *right) {
    const struct jitscope_row *a = left, *b = right;
    return a->total != b->total ? JITSCOPE_COMPARE(b->total, a->total) : compare_by_self(a, b);
}

void jitscope_rows_sort(jitscope_rows *rows, bool by_total) {
    JITSCOPE_ARRAY_SORT(rows, by_total ? compare_by_total : compare_by_self);
}
