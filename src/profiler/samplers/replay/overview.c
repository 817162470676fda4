#include "profiler/samplers/replay/overview.h"

#include <errno.h>

#include "base/must.h"

enum { MAX_NEWS = 10000000 };

/* More than this many are counted before they are kept, so that a file over the limit costs little memory. */
enum { FEW_NEWS = 200000 };

struct pass {
    struct jitscope_overview *overview;
    struct jitscope_error *error;
    uint64_t sample_count;
    size_t news_count;
    size_t most_news_kept;
    bool has_true_times;
};

static struct jitscope_event_totals *totals_of(struct jitscope_overview *overview, size_t event) {
    while (overview->events.count <= event)
        JITSCOPE_MUST_APPEND(&overview->events, (struct jitscope_event_totals){0});
    return &overview->events.items[event];
}

static void note_sign_of_life(struct jitscope_overview *overview, pid_t pid, uint64_t time) {
    if (time >= jitscope_table_get(&overview->last_signs, (uint32_t)pid))
        jitscope_must_succeed(jitscope_table_put(&overview->last_signs, (uint32_t)pid, time + 1));
}

static void count_sample(struct pass *pass, size_t event, const struct jitscope_perf_record *record) {
    struct jitscope_overview *overview = pass->overview;
    if (pass->sample_count++ % JITSCOPE_OVERVIEW_STRETCH == 0)
        JITSCOPE_MUST_APPEND(&overview->horizons, UINT64_MAX);
    uint64_t *horizon = &overview->horizons.items[overview->horizons.count - 1];
    *horizon = JITSCOPE_MIN(*horizon, record->event.time);
    struct jitscope_event_totals *totals = totals_of(overview, event);
    totals->has_unequal_periods |= totals->samples++ > 0 && totals->period != record->period;
    totals->period = record->period;
    totals->periods += (double)record->period;
    totals->has_callers |= record->has_callers;
    if (record->event.pid > 0) {
        jitscope_must_succeed(jitscope_table_put(&overview->sampled_pids, (uint32_t)record->event.pid, true));
        note_sign_of_life(overview, record->event.pid, record->event.time);
    }
}

static uint64_t key_of_chain(const struct jitscope_perf_record *record) {
    return jitscope_hash_u64(record->cookie) + (uint32_t)record->event.tid;
}

/* It may be anywhere in the file, since the thread may sleep or move to another CPU before it leaves the
 * kernel. */
static void keep_deferred_chain(struct jitscope_overview *overview,
                                const struct jitscope_perf_record *record) {
    const struct jitscope_trace_sample *sample = &record->event.sample;
    uint32_t number =
        jitscope_strings_add(&overview->chains, sample->chain, sample->chain_length * sizeof *sample->chain);
    jitscope_must_succeed(
        number ? jitscope_table_put(&overview->deferred_chains, key_of_chain(record), number) : -ENOMEM);
}

struct jitscope_string jitscope_overview_deferred_chain(const struct jitscope_overview *overview,
                                                        const struct jitscope_perf_record *record) {
    uint64_t number = jitscope_table_get(&overview->deferred_chains, key_of_chain(record));
    return number ? overview->chains.list.items[number - 1] : (struct jitscope_string){0};
}

static const char *keep(struct jitscope_overview *overview, const void *bytes, size_t size) {
    uint32_t number = jitscope_strings_add(&overview->texts, bytes, size);
    return jitscope_must_have(number ? jitscope_strings_text(&overview->texts, number) : NULL);
}

static void keep_news(struct jitscope_overview *overview, struct jitscope_perf_record record) {
    struct jitscope_trace_event *event = &record.event;
    if (event->kind == JITSCOPE_TRACE_MAPPING)
        event->mapping.path = keep(overview, event->mapping.path, strlen(event->mapping.path));
    if (event->kind == JITSCOPE_TRACE_EXEC || event->kind == JITSCOPE_TRACE_RENAME)
        event->name = keep(overview, event->name, strlen(event->name));
    /* Nothing says which mappings came after an exec without a time, so all are kept, as perf keeps them. */
    if (event->kind == JITSCOPE_TRACE_EXEC && !record.has_time)
        event->kind = JITSCOPE_TRACE_RENAME;
    /* perf describes the threads that were there before it with records of time 0. */
    if (event->time == 0 && event->kind == JITSCOPE_TRACE_RENAME)
        event->kind = JITSCOPE_TRACE_PRESENT;
    if (record.build_id)
        record.build_id = (const uint8_t *)keep(overview, record.build_id, record.build_id_size);
    if (event->kind != JITSCOPE_TRACE_EXIT)
        note_sign_of_life(overview, event->pid, event->time);
    if (event->kind == JITSCOPE_TRACE_FORK)
        note_sign_of_life(overview, event->parent.pid, event->time);
    record.id = overview->news.count; /* to keep the order of equal times */
    JITSCOPE_MUST_APPEND(&overview->news, record);
}

/* Times that were made up count only if there are no others. */
static void extend_run(struct pass *pass, const struct jitscope_perf_record *record) {
    struct jitscope_overview *overview = pass->overview;
    if (record->event.time == 0)
        return;
    if (record->has_time && !pass->has_true_times)
        overview->start = record->event.time;
    pass->has_true_times |= record->has_time;
    if (record->has_time == pass->has_true_times)
        overview->start = JITSCOPE_MIN(overview->start, record->event.time);
    overview->end = JITSCOPE_MAX(overview->end, record->event.time);
}

static int visit(void *context, size_t event, struct jitscope_perf_record *record) {
    struct pass *pass = context;
    struct jitscope_overview *overview = pass->overview;
    extend_run(pass, record);
    if (jitscope_perf_record_is_sample(record))
        count_sample(pass, event, record);
    else if (record->subject == JITSCOPE_PERF_DEFERRED_CHAIN)
        keep_deferred_chain(overview, record);
    else if (record->subject == JITSCOPE_PERF_LOSS_OF_EVENT)
        totals_of(overview, event)->lost_samples += record->event.lost_samples;
    else if (record->event.kind == JITSCOPE_TRACE_LOST)
        overview->lost_records += record->event.lost_samples;
    else if (record->event.pid <= 0 && record->subject == JITSCOPE_PERF_TRACE_EVENT)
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
    struct pass pass = {.overview = overview_out, .error = error, .most_news_kept = most_news_kept};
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

/* A process is still sampled after its exit is reported, and may have threads whose start was not. So its
 * mappings are kept for as long as anything needs them. */
static void put_news_in_order(struct jitscope_overview *overview) {
    for (size_t i = 0; i < overview->news.count; i++) {
        struct jitscope_trace_event *event = &overview->news.items[i].event;
        if (event->kind == JITSCOPE_TRACE_EXIT)
            event->time =
                JITSCOPE_MAX(event->time, jitscope_table_get(&overview->last_signs, (uint32_t)event->pid));
    }
    JITSCOPE_ARRAY_SORT(&overview->news, compare_news);
}

int jitscope_overview_read(struct jitscope_perf_file *file, struct jitscope_error *error,
                           struct jitscope_overview *overview_out) {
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
    if (file->features.is_part_of_folder && file->parts.count == 1)
        return jitscope_error_set(error, -ENOENT,
                                  "its samples are in other files; give the whole folder that perf wrote");
    overview->start = JITSCOPE_MIN(overview->start, overview->end);
    put_news_in_order(overview);
    for (size_t i = 0; i < overview->news.count; i++)
        note_life(overview, &overview->news.items[i].event);
    for (size_t i = overview->horizons.count; i-- > 1;)
        overview->horizons.items[i - 1] =
            JITSCOPE_MIN(overview->horizons.items[i - 1], overview->horizons.items[i]);
    for (size_t i = 0; i < file->events.count; i++)
        totals_of(overview, i)->name = jitscope_perf_file_name_event(file, i);
    return 0;
}

void jitscope_overview_free(struct jitscope_overview *overview) {
    free(overview->events.items);
    free(overview->news.items);
    free(overview->horizons.items);
    jitscope_table_free(&overview->deferred_chains);
    jitscope_strings_free(&overview->chains);
    jitscope_table_free(&overview->sampled_pids);
    jitscope_table_free(&overview->parent_pids);
    jitscope_table_free(&overview->ended_pids);
    jitscope_table_free(&overview->births);
    jitscope_table_free(&overview->last_signs);
    jitscope_strings_free(&overview->texts);
}
