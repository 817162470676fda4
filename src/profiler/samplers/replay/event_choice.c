#include "profiler/samplers/replay/event_choice.h"

#include <errno.h>

#include "base/must.h"
#include "base/text.h"

/* "/cycles/u" for "cpu_atom/cycles/u"; NULL if the name does not start with a kind of core. */
static const char *without_core(const char *name) {
    return jitscope_text_starts_with(name, "cpu_") || jitscope_text_starts_with(name, "cpu/")
               ? strchr(name, '/')
               : NULL;
}

static bool starts_with_word(const char *name, const char *word) {
    return jitscope_text_starts_with(name, word) && strchr(":/,", name[strlen(word)]);
}

/* "cycles" also names "cycles:u" and "cpu_core/cycles/", unless an event is called just that. */
static bool answers_to(const char *name, const char *wanted, bool exactly) {
    if (!wanted || exactly)
        return !wanted || strcmp(name, wanted) == 0;
    const char *rest = without_core(name);
    return starts_with_word(name, wanted) || (rest && starts_with_word(rest + 1, wanted));
}

/* A hybrid CPU has a PMU for each kind of core. A generic event has the PMU's type in the upper half of
 * `config`; the numbers of other events differ from PMU to PMU, so only their names tell. */
static bool are_counterparts(const struct jitscope_replay_index *index, const struct jitscope_perf_file *file,
                             size_t first, size_t second) {
    const struct perf_event_attr *a = &file->events.items[first], *b = &file->events.items[second];
    if (a->exclude_user != b->exclude_user || a->exclude_kernel != b->exclude_kernel)
        return false;
    if (a->type == b->type && (a->type == PERF_TYPE_HARDWARE || a->type == PERF_TYPE_HW_CACHE))
        return a->config != b->config && (uint32_t)a->config == (uint32_t)b->config;
    const char *a_name = index->events.items[first].name, *b_name = index->events.items[second].name;
    const char *a_rest = without_core(a_name), *b_rest = without_core(b_name);
    return a_rest && b_rest && strcmp(a_rest, b_rest) == 0 && strcmp(a_name, b_name) != 0;
}

static bool fits_those_chosen(const struct jitscope_replay_index *index,
                              const struct jitscope_perf_file *file, size_t event) {
    for (size_t i = 0; i < event; i++)
        if (index->events.items[i].is_chosen && !are_counterparts(index, file, i, event))
            return false;
    return true;
}

static void choose(struct jitscope_replay_index *index, size_t event) {
    struct jitscope_event_totals *all = &index->chosen, *totals = &index->events.items[event];
    totals->is_chosen = true;
    if (!all->is_chosen) {
        index->first_chosen = event;
        *all = *totals;
        return;
    }
    all->samples += totals->samples;
    all->lost_samples += totals->lost_samples;
    all->has_branches |= totals->has_branches;
    all->periods += totals->periods;
    all->has_unequal_periods |= totals->has_unequal_periods || totals->period != all->period;
    if (strcmp(all->name, totals->name) != 0) {
        char *both = jitscope_must_format("%s + %s", all->name, totals->name);
        all->name = jitscope_must_have(jitscope_strings_intern(&index->texts, both));
        free(both);
    }
}

static void choose_all(struct jitscope_replay_index *index, const struct jitscope_perf_file *file,
                       const char *wanted, bool exactly) {
    enum { MAX_KINDS_OF_CORE = 8 };
    for (size_t i = 0, count = 0; i < index->events.count && count < MAX_KINDS_OF_CORE; i++) {
        const struct jitscope_event_totals *totals = &index->events.items[i];
        if (totals->samples && answers_to(totals->name, wanted, exactly) &&
            fits_those_chosen(index, file, i)) {
            choose(index, i);
            count++;
        }
    }
}

char *jitscope_replay_index_list_other_events(const struct jitscope_replay_index *index) {
    struct jitscope_buffer list = {0};
    for (size_t i = 0; i < index->events.count; i++)
        if (index->events.items[i].samples && !index->events.items[i].is_chosen)
            jitscope_buffer_printf(&list, "%s%s", list.size ? ", " : "", index->events.items[i].name);
    if (list.failed)
        jitscope_must_give_up();
    return (char *)list.data;
}

int jitscope_replay_index_choose_event(struct jitscope_replay_index *index,
                                       const struct jitscope_perf_file *file, const char *name,
                                       struct jitscope_error *error) {
    choose_all(index, file, name, true);
    if (!index->chosen.is_chosen)
        choose_all(index, file, name, false);
    if (index->chosen.is_chosen)
        return 0;
    char *others = jitscope_replay_index_list_other_events(index);
    int result = 0;
    if (others)
        result =
            jitscope_error_set(error, -ENODATA, "it has no samples of `%s`; choose from %s", name, others);
    else if (name || index->events.count == 0)
        result = jitscope_error_set(error, -ENODATA, "it has no samples; run `perf record` for longer");
    else
        choose(index, 0);
    free(others);
    return result;
}
