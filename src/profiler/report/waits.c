#include "profiler/report/waits.h"

#include <string.h>

#include "profiler/report/numbering.h"
#include "profiler/report/roles.h"

enum { ROWS_IN_TEXT = 8, CALLS_IN_TEXT = 3 };

/* Of a row's time. Text does not list a call that has less. */
#define LEAST_PERCENT_OF_CALL 1.0

struct call {
    uint32_t mark; /* a function, or JITSCOPE_NONE */
    uint64_t weight;
};

struct wait {
    struct jitscope_row row; /* with the time in `self` */
    uint32_t thread_count;
    JITSCOPE_ARRAY(struct call) calls;
};

typedef JITSCOPE_ARRAY(struct wait) wait_list;

/* How much a frame says of a wait, for stacks that have none of the program's own. */
enum interest { IN_KERNEL, IN_NATIVE_LIBRARY, IN_RUNTIME, IN_RUNTIME_LIBRARY, IN_PROGRAM };

static enum interest interest_of(const struct jitscope_roles *roles,
                                 const struct jitscope_program_view *program,
                                 const struct jitscope_frame *frame) {
    if (frame->kind == JITSCOPE_FRAME_KERNEL)
        return IN_KERNEL;
    if (program ? jitscope_program_view_shows(program, frame->function) == JITSCOPE_PROGRAM_SHOWS
                : jitscope_roles_of(roles, frame) == JITSCOPE_ROLE_NONE)
        return IN_PROGRAM;
    if (frame->owner == JITSCOPE_OWNER_RUNTIME)
        return IN_RUNTIME;
    return frame->kind == JITSCOPE_FRAME_NATIVE ? IN_NATIVE_LIBRARY : IN_RUNTIME_LIBRARY;
}

static const struct jitscope_frame *find_waiter(const struct jitscope_roles *roles,
                                                const struct jitscope_program_view *program,
                                                const struct jitscope_sample *sample, uint32_t *mark_out) {
    const struct jitscope_frame *waiter = jitscope_frames_at(roles->recording, sample->sites[0]).items;
    *mark_out = JITSCOPE_NONE;
    for (uint32_t i = 0; i < sample->depth; i++) {
        struct jitscope_frames frames = jitscope_frames_at(roles->recording, sample->sites[i]);
        for (const struct jitscope_frame *frame = frames.items; frame < frames.items + frames.count;
             frame++) {
            if (interest_of(roles, program, frame) >= interest_of(roles, program, waiter))
                waiter = frame;
            if (roles->recording->functions.items[frame->function].is_mark)
                *mark_out = frame->function;
        }
    }
    return waiter;
}

static struct wait wait_at(const struct jitscope_recording *recording, const struct jitscope_frame *frame) {
    struct jitscope_row row = jitscope_row_of_function(recording, frame->function);
    row.file = jitscope_frame_file(recording, frame);
    row.line = frame->line;
    row.shares_line = false;
    return (struct wait){.row = row};
}

static void add_call(struct wait *wait, uint32_t mark, uint64_t weight) {
    size_t i = 0;
    while (i < wait->calls.count && wait->calls.items[i].mark != mark)
        i++;
    if (i == wait->calls.count)
        JITSCOPE_MUST_APPEND(&wait->calls, (struct call){mark, 0});
    wait->calls.items[i].weight += weight;
    wait->row.self += weight;
}

static int compare_calls(const void *left, const void *right) {
    const struct call *a = left, *b = right;
    return a->weight != b->weight ? JITSCOPE_COMPARE(b->weight, a->weight)
                                  : JITSCOPE_COMPARE(a->mark, b->mark);
}

static int compare_waits(const void *left, const void *right) {
    const struct jitscope_row *a = &((const struct wait *)left)->row, *b = &((const struct wait *)right)->row;
    if (a->self != b->self)
        return JITSCOPE_COMPARE(b->self, a->self);
    return a->subject != b->subject ? JITSCOPE_COMPARE(a->subject, b->subject)
                                    : JITSCOPE_COMPARE(a->line, b->line);
}

static wait_list find_waits(const struct jitscope_selection *selection) {
    struct jitscope_roles roles = jitscope_roles_make(selection->recording);
    struct jitscope_table numbers = {0}, threads_seen = {0};
    struct jitscope_selection machine = jitscope_selection_of_machine(selection);
    wait_list waits = {0};
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(&machine, &cursor));) {
        if (sample->measure.state != JITSCOPE_STATE_WAITING)
            continue;
        uint32_t mark;
        const struct jitscope_frame *frame = find_waiter(&roles, selection->program, sample, &mark);
        uint32_t index = jitscope_number_of(&numbers, jitscope_table_pair(frame->function, frame->line)) - 1;
        if (index >= waits.count)
            JITSCOPE_MUST_APPEND(&waits, wait_at(selection->recording, frame));
        add_call(&waits.items[index], mark, jitscope_sample_weight(sample));
        size_t seen = threads_seen.count;
        waits.items[index].thread_count +=
            jitscope_number_of(&threads_seen, jitscope_table_pair(index, sample->thread)) > seen;
    }
    for (size_t i = 0; i < waits.count; i++)
        JITSCOPE_ARRAY_SORT(&waits.items[i].calls, compare_calls);
    JITSCOPE_ARRAY_SORT(&waits, compare_waits);
    jitscope_table_free(&threads_seen);
    jitscope_table_free(&numbers);
    jitscope_roles_free(&roles);
    return waits;
}

static void free_waits(wait_list *waits) {
    for (size_t i = 0; i < waits->count; i++)
        free(waits->items[i].calls.items);
    free(waits->items);
}

uint32_t jitscope_waits_longest(const struct jitscope_selection *selection) {
    wait_list waits = find_waits(selection);
    uint32_t function = waits.count ? waits.items[0].row.subject : JITSCOPE_NONE;
    free_waits(&waits);
    bool is_hidden = function != JITSCOPE_NONE && selection->program &&
                     jitscope_program_view_shows(selection->program, function) == JITSCOPE_PROGRAM_HIDES;
    return is_hidden ? JITSCOPE_NONE : function;
}

/* "futex" for "[waiting: futex]", or "" if the mark names no call. Free it. */
static char *name_of(const struct jitscope_recording *recording, const struct call *call) {
    const char *colon = strstr(jitscope_function_at(recording, call->mark)->name, ": ");
    const char *name = colon ? colon + strlen(": ") : "";
    return jitscope_must_format("%.*s", (int)strcspn(name, "]"), name);
}

/* ---- Text ---- */

static void add_calls(struct jitscope_grid *grid, const struct jitscope_recording *recording,
                      const struct wait *wait) {
    struct jitscope_buffer names = {0};
    for (size_t i = 0; i < JITSCOPE_MIN(wait->calls.count, CALLS_IN_TEXT); i++) {
        char *name = name_of(recording, &wait->calls.items[i]);
        if (*name && jitscope_percent(wait->calls.items[i].weight, wait->row.self) >= LEAST_PERCENT_OF_CALL)
            jitscope_buffer_printf(&names, "%s%s", names.size ? ", " : "", name);
        free(name);
    }
    jitscope_grid_text(grid, JITSCOPE_STYLE_FAINT, names.size ? (const char *)names.data : "");
    jitscope_buffer_free(&names);
}

void jitscope_waits_print(const struct jitscope_selection *selection, size_t limit,
                          const struct jitscope_terminal *terminal) {
    static const struct jitscope_column columns[] = {
        {"Waiting", JITSCOPE_COLUMN_NUMBER, false}, {"Seconds", JITSCOPE_COLUMN_NUMBER, true},
        {"Threads", JITSCOPE_COLUMN_NUMBER, true},  {"Call", JITSCOPE_COLUMN_TEXT, false},
        {"Function", JITSCOPE_COLUMN_TEXT, false},  {"Line", JITSCOPE_COLUMN_PATH, false},
    };
    wait_list waits = find_waits(selection);
    size_t shown = JITSCOPE_MIN(waits.count, JITSCOPE_MIN(limit, ROWS_IN_TEXT));
    struct jitscope_grid grid = JITSCOPE_GRID_OF(columns);
    for (size_t i = 0; i < shown; i++) {
        const struct wait *wait = &waits.items[i];
        jitscope_grid_share(&grid, wait->row.self, selection->whole, true);
        jitscope_grid_format(&grid, JITSCOPE_STYLE_PLAIN, "%.3f",
                             jitscope_recording_seconds(selection->recording, wait->row.self));
        jitscope_grid_count(&grid, wait->thread_count);
        add_calls(&grid, selection->recording, wait);
        jitscope_grid_text(&grid, JITSCOPE_STYLE_PLAIN, wait->row.name);
        jitscope_describe_place(&grid, &wait->row);
    }
    jitscope_grid_finish(&grid, terminal);
    if (shown < waits.count)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT, "%zu more place%s; --format json lists all.",
                              waits.count - shown, jitscope_plural(waits.count - shown));
    if (shown)
        fputc('\n', terminal->stream);
    free_waits(&waits);
}

/* ---- JSON ---- */

static json_t *wait_json(const struct jitscope_recording *recording, const struct wait *wait) {
    json_t *object = json_object(), *calls = json_array();
    jitscope_json_set(object, "name", jitscope_json_text(wait->row.name));
    jitscope_json_set(object, "module", jitscope_json_text(wait->row.module));
    jitscope_json_set(object, "file", jitscope_json_text(wait->row.file));
    jitscope_json_set_count(object, "line", wait->row.line);
    jitscope_describe_samples_json(object, "samples", recording, wait->row.self);
    jitscope_json_set(object, "seconds", jitscope_describe_seconds_json(recording, wait->row.self));
    jitscope_json_set_count(object, "threads", wait->thread_count);
    for (size_t i = 0; i < wait->calls.count; i++) {
        char *name = name_of(recording, &wait->calls.items[i]);
        jitscope_json_append(
            calls, json_pack("{s:o,s:o}", "name", jitscope_json_text(name), "seconds",
                             jitscope_describe_seconds_json(recording, wait->calls.items[i].weight)));
        free(name);
    }
    jitscope_json_set(object, "calls", calls);
    return object;
}

json_t *jitscope_waits_json(const struct jitscope_selection *selection, size_t limit) {
    wait_list waits = find_waits(selection);
    json_t *list = json_array();
    for (size_t i = 0; i < JITSCOPE_MIN(waits.count, limit); i++)
        jitscope_json_append(list, wait_json(selection->recording, &waits.items[i]));
    free_waits(&waits);
    return list;
}
