#include "record/import/overview.h"

#include <errno.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"

enum { MAX_NEWS = 10000000 };

/* More than this many are counted before they are kept, so that a file over the limit costs little memory. */
enum { FEW_NEWS = 200000 };

struct pass {
    const struct jitscope_perf_file *file;
    struct jitscope_overview *overview;
    struct jitscope_error *error;
    uint64_t record_count;
    uint64_t sample_count;
    size_t news_count;
    size_t most_news_kept;
};

void jitscope_overview_date(const struct perf_event_attr *event, struct jitscope_perf_record *record,
                            uint64_t *count) {
    ++*count;
    if (!(event->sample_type & PERF_SAMPLE_TIME))
        record->event.time = *count * JITSCOPE_MICROSECOND;
    /* Times are compared as signed numbers later. */
    record->event.time = JITSCOPE_MIN(record->event.time, INT64_MAX / 2);
}

static void count_sample(struct pass *pass, size_t event, const struct jitscope_perf_record *record) {
    struct jitscope_overview *overview = pass->overview;
    while (overview->events.count <= event)
        JITSCOPE_MUST_APPEND(&overview->events, (struct jitscope_event_totals){0});
    if (pass->sample_count++ % JITSCOPE_OVERVIEW_STRETCH == 0)
        JITSCOPE_MUST_APPEND(&overview->horizons, UINT64_MAX);
    uint64_t *horizon = &overview->horizons.items[overview->horizons.count - 1];
    *horizon = JITSCOPE_MIN(*horizon, record->event.time);
    if (record->event.pid <= 0) /* an idle CPU */
        return;
    overview->events.items[event].samples++;
    overview->events.items[event].periods += (double)record->period;
    jitscope_must_succeed(jitscope_table_put(&overview->sampled_pids, (uint32_t)record->event.pid, true));
}

static const char *keep(struct jitscope_overview *overview, const void *bytes, size_t size) {
    uint32_t number = jitscope_strings_add(&overview->texts, bytes, size);
    return jitscope_must_have(number ? jitscope_strings_text(&overview->texts, number) : NULL);
}

static void keep_news(struct jitscope_overview *overview, struct jitscope_perf_record record) {
    struct jitscope_trace_event *event = &record.event;
    /* perf describes the threads that were there before it with records of time 0. */
    if (event->time == 0 && event->kind == JITSCOPE_TRACE_FORK)
        return;
    if (event->kind == JITSCOPE_TRACE_MAPPING)
        event->mapping.path = keep(overview, event->mapping.path, strlen(event->mapping.path));
    if (event->kind == JITSCOPE_TRACE_EXEC || event->kind == JITSCOPE_TRACE_RENAME)
        event->name = keep(overview, event->name, strlen(event->name));
    if (event->time == 0 && event->kind == JITSCOPE_TRACE_RENAME)
        event->kind = JITSCOPE_TRACE_PRESENT;
    if (record.build_id)
        record.build_id = (const uint8_t *)keep(overview, record.build_id, record.build_id_size);
    record.id = overview->news.count; /* to keep the order of equal times */
    JITSCOPE_MUST_APPEND(&overview->news, record);
}

static int visit(void *context, size_t event, struct jitscope_perf_record *record) {
    struct pass *pass = context;
    struct jitscope_overview *overview = pass->overview;
    jitscope_overview_date(&pass->file->events.items[event], record, &pass->record_count);
    if (record->event.time) {
        overview->start = JITSCOPE_MIN(overview->start, record->event.time);
        overview->end = JITSCOPE_MAX(overview->end, record->event.time);
    }
    if (record->event.kind == JITSCOPE_TRACE_SAMPLE)
        count_sample(pass, event, record);
    else if (record->event.pid <= 0 && record->event.kind != JITSCOPE_TRACE_LOST)
        return 0;
    else if (++pass->news_count > MAX_NEWS)
        return jitscope_error_set(pass->error, -E2BIG,
                                  "it has over 10 million mappings, forks and exits; record for less time");
    else if (pass->news_count <= pass->most_news_kept)
        keep_news(overview, *record);
    return 0;
}

/* Returns 1 if the overview is whole, 0 if there was more news than that, or a negative errno. */
static int survey(struct jitscope_perf_file *file, size_t most_news_kept, struct jitscope_error *error,
                  struct jitscope_overview *overview_out) {
    *overview_out = (struct jitscope_overview){.start = UINT64_MAX, .end = 1};
    struct pass pass = {
        .file = file, .overview = overview_out, .error = error, .most_news_kept = most_news_kept};
    int result = jitscope_perf_file_walk(file, visit, &pass, error);
    return result < 0 ? result : pass.news_count <= most_news_kept;
}

static int compare_news(const void *left, const void *right) {
    const struct jitscope_perf_record *a = left, *b = right;
    return a->event.time != b->event.time ? JITSCOPE_COMPARE(a->event.time, b->event.time)
                                          : JITSCOPE_COMPARE(a->id, b->id);
}

static void note_life(struct jitscope_overview *overview, const struct jitscope_trace_event *event) {
    uint32_t pid = (uint32_t)event->pid;
    bool is_fork = event->kind == JITSCOPE_TRACE_FORK && event->pid != event->parent.pid;
    if (is_fork)
        jitscope_must_succeed(jitscope_table_put(&overview->parent_pids, (uint32_t)event->parent.pid, true));
    if ((is_fork || event->kind == JITSCOPE_TRACE_EXEC) && event->time &&
        !jitscope_table_get(&overview->births, pid))
        jitscope_must_succeed(jitscope_table_put(&overview->births, pid, event->time));
    if (event->kind == JITSCOPE_TRACE_EXIT && event->pid == event->tid)
        jitscope_must_succeed(jitscope_table_put(&overview->ended_pids, pid, true));
}

const char *jitscope_overview_event_name(const struct jitscope_perf_file *file, size_t event) {
    return event < file->features.event_names.count ? file->features.event_names.items[event]
                                                    : "an unnamed event";
}

/* "cycles" also names "cycles:u". */
static bool has_name(const struct jitscope_perf_file *file, size_t event, const char *wanted) {
    const char *name = jitscope_overview_event_name(file, event);
    return jitscope_text_starts_with(name, wanted) && strchr(":/", name[strlen(wanted)]);
}

/* A processor with two kinds of core has an event for each, told apart by the upper half of `config`. */
static bool is_for_other_cores(const struct perf_event_attr *a, const struct perf_event_attr *b) {
    return a->type == PERF_TYPE_HARDWARE && b->type == PERF_TYPE_HARDWARE && a->config != b->config &&
           (uint32_t)a->config == (uint32_t)b->config;
}

static int refuse_choice(const struct jitscope_perf_file *file, const struct jitscope_overview *overview,
                         const char *wanted, struct jitscope_error *error) {
    struct jitscope_buffer names = {0};
    for (size_t i = 0; i < overview->events.count; i++)
        if (overview->events.items[i].samples)
            jitscope_buffer_printf(&names, "%s%s", names.size ? ", " : "",
                                   jitscope_overview_event_name(file, i));
    if (names.size)
        jitscope_error_set(error, 0, "it has no samples of `%s`; choose from %s", wanted,
                           (const char *)names.data);
    else
        jitscope_error_set(error, 0, "it has no samples; run `perf record` for longer");
    jitscope_buffer_free(&names);
    return -ENODATA;
}

static int choose_event(const struct jitscope_perf_file *file, struct jitscope_overview *overview,
                        const char *wanted, struct jitscope_error *error) {
    double periods = 0;
    for (size_t i = 0; i < overview->events.count; i++) {
        struct jitscope_event_totals *totals = &overview->events.items[i];
        if (overview->sample_count == 0) {
            overview->chosen = i;
            totals->is_chosen = !wanted || has_name(file, i, wanted);
        } else {
            totals->is_chosen =
                is_for_other_cores(&file->events.items[overview->chosen], &file->events.items[i]);
        }
        totals->is_chosen &= totals->samples > 0;
        overview->sample_count += totals->is_chosen ? totals->samples : 0;
        periods += totals->is_chosen ? totals->periods : 0;
    }
    if (overview->sample_count == 0)
        return refuse_choice(file, overview, wanted, error);
    overview->mean_period = periods / (double)overview->sample_count;
    return 0;
}

int jitscope_overview_read(struct jitscope_perf_file *file, const char *event_name,
                           struct jitscope_error *error, struct jitscope_overview *overview_out) {
    struct jitscope_overview *overview = overview_out;
    int result = survey(file, FEW_NEWS, error, overview);
    if (result == 0) {
        jitscope_overview_free(overview);
        result = survey(file, MAX_NEWS, error, overview);
    }
    if (result < 0)
        return result;
    const char *machine = file->features.machine;
    if (machine && *machine && strcmp(machine, "x86_64") != 0)
        return jitscope_error_set(error, -ENOTSUP, "it was recorded on %s, and only x86-64 is supported",
                                  machine);
    if (file->features.is_part_of_folder)
        return jitscope_error_set(error, -ENOTSUP,
                                  "its samples are in other files; record without --threads");
    overview->start = JITSCOPE_MIN(overview->start, overview->end);
    JITSCOPE_ARRAY_SORT(&overview->news, compare_news);
    for (size_t i = 0; i < overview->news.count; i++)
        note_life(overview, &overview->news.items[i].event);
    for (size_t i = overview->horizons.count; i-- > 1;)
        overview->horizons.items[i - 1] =
            JITSCOPE_MIN(overview->horizons.items[i - 1], overview->horizons.items[i]);
    return choose_event(file, overview, event_name, error);
}

void jitscope_overview_free(struct jitscope_overview *overview) {
    free(overview->events.items);
    free(overview->news.items);
    free(overview->horizons.items);
    jitscope_table_free(&overview->sampled_pids);
    jitscope_table_free(&overview->parent_pids);
    jitscope_table_free(&overview->ended_pids);
    jitscope_table_free(&overview->births);
    jitscope_strings_free(&overview->texts);
}
