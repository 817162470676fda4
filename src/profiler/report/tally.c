#include "profiler/report/tally.h"

#include <string.h>

#include "base/must.h"
#include "profiler/report/numbering.h"

/* A row's weights, kept apart from its texts so that more of them fit in the processor's cache. */
struct sums {
    uint64_t self;
    uint64_t total;
    uint64_t inlined;
    uint64_t counted; /* the last sample in its total, from 1 */
};

/* How a frame counts: towards the row above these bits, if it is listed. A site of one frame counts as that.
 */
enum { LISTED = 1 << 0, INLINED = 1 << 1, SEVERAL_FRAMES = 1 << 2, ROW_SHIFT = 3 };

struct waiting_sample {
    uint64_t number; /* from 1 */
    uint64_t weight;
    uint32_t depth;
    uint32_t sites[JITSCOPE_MAX_STACK_DEPTH];
    uint32_t rows[JITSCOPE_MAX_STACK_DEPTH];
};

struct tally {
    const struct jitscope_selection *selection;
    enum jitscope_grouping grouping;
    jitscope_rows rows;
    JITSCOPE_ARRAY(struct sums) sums;
    uint32_t *frame_rows;
    uint32_t *site_rows;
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
        row.shares_line &= row.file == file && row.line == frame->line;
        row.column = row.shares_line ? row.column : 0;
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
    const bool *listed = tally->grouping <= JITSCOPE_BY_LINE ? tally->selection->functions_chosen : NULL;
    if (listed && !listed[frame->function])
        return 0;
    uint32_t row = jitscope_number_of(&tally->rows_by_key, key_of(tally, frame)) - 1;
    if (row >= tally->rows.count) {
        JITSCOPE_MUST_APPEND(&tally->rows, new_row(tally, frame));
        JITSCOPE_MUST_APPEND(&tally->sums, (struct sums){0});
    }
    return row << ROW_SHIFT | (frame->inlined ? INLINED : 0) | LISTED;
}

static void find_rows(struct tally *tally) {
    const struct jitscope_recording *recording = tally->selection->recording;
    tally->frame_rows = jitscope_must_allocate(recording->frames.count, sizeof *tally->frame_rows);
    tally->site_rows = jitscope_must_allocate(recording->sites.count, sizeof *tally->site_rows);
    for (size_t i = 0; i < recording->frames.count; i++)
        tally->frame_rows[i] = row_of(tally, &recording->frames.items[i]);
    for (size_t i = 0; i < recording->sites.count; i++) {
        const struct jitscope_site *site = &recording->sites.items[i];
        tally->site_rows[i] = site->frame_count > 1 ? SEVERAL_FRAMES : tally->frame_rows[site->first_frame];
    }
}

static void add_to_total(struct tally *tally, uint32_t row, uint64_t weight, uint64_t sample_number) {
    struct sums *sums = row & LISTED ? &tally->sums.items[row >> ROW_SHIFT] : NULL;
    if (!sums || sums->counted == sample_number)
        return;
    sums->counted = sample_number;
    sums->total += weight;
    sums->inlined += row & INLINED ? weight : 0;
}

static void add_sample(struct tally *tally, const struct waiting_sample *sample) {
    uint32_t row = 0;
    for (uint32_t i = 0; i < sample->depth; i++) {
        row = sample->rows[i];
        add_to_total(tally, row, sample->weight, sample->number);
        if (row != SEVERAL_FRAMES)
            continue;
        const struct jitscope_site *site = &tally->selection->recording->sites.items[sample->sites[i]];
        for (uint32_t level = 0; level < site->frame_count; level++)
            add_to_total(tally, row = tally->frame_rows[site->first_frame + level], sample->weight,
                         sample->number);
    }
    if (row & LISTED)
        tally->sums.items[row >> ROW_SHIFT].self += sample->weight;
}

static void take_sample(const struct tally *tally, const struct jitscope_sample *sample, uint64_t number,
                        struct waiting_sample *waiting) {
    waiting->number = number;
    waiting->weight = jitscope_sample_weight(sample);
    waiting->depth = sample->depth;
    for (uint32_t i = 0; i < sample->depth; i++)
        __builtin_prefetch(&tally->site_rows[waiting->sites[i] = sample->sites[i]]);
}

static void look_up_rows(const struct tally *tally, struct waiting_sample *waiting) {
    for (uint32_t i = 0; i < waiting->depth; i++)
        __builtin_prefetch(
            &tally->sums.items[(waiting->rows[i] = tally->site_rows[waiting->sites[i]]) >> ROW_SHIFT]);
}

/* In a large program nearly every sample misses the processor's cache twice. So each is taken, given its rows
 * and added in three steps, with other samples' steps in between. */
static void add_samples(struct tally *tally) {
    enum { WAITING = 8 };
    struct waiting_sample *waiting = jitscope_must_allocate(WAITING, sizeof *waiting);
    struct jitscope_sample_cursor cursor = {0};
    uint64_t count = 0;
    for (const struct jitscope_sample *sample;
         (sample = jitscope_selection_next(tally->selection, &cursor));) {
        count++;
        add_sample(tally, &waiting[count % WAITING]);
        take_sample(tally, sample, count, &waiting[count % WAITING]);
        look_up_rows(tally, &waiting[(count + WAITING / 2) % WAITING]);
    }
    for (size_t i = 0; i < WAITING; i++) {
        look_up_rows(tally, &waiting[i]);
        add_sample(tally, &waiting[i]);
    }
    free(waiting);
}

static jitscope_rows tally_frames(const struct jitscope_selection *selection,
                                  enum jitscope_grouping grouping) {
    struct tally tally = {.selection = selection, .grouping = grouping};
    find_rows(&tally);
    add_samples(&tally);
    tally.rows.count = 0;
    for (size_t i = 0; i < tally.sums.count; i++) {
        struct jitscope_row row = tally.rows.items[i];
        row.self = tally.sums.items[i].self;
        row.total = tally.sums.items[i].total;
        row.inlined = tally.sums.items[i].inlined;
        if (row.total)
            tally.rows.items[tally.rows.count++] = row;
    }
    free(tally.site_rows);
    free(tally.sums.items);
    free(tally.frame_rows);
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
