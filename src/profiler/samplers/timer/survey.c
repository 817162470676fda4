#include "profiler/samplers/timer/survey.h"

#include "base/clock.h"

/* The time between two surveys, as a multiple of what one costs. */
enum { SPACING_WHEN_STALE = 50, SPACING_OTHERWISE = 500 };

bool jitscope_survey_is_due(const struct jitscope_survey *survey, uint64_t address, uint64_t now) {
    uint64_t spacing = survey->may_be_stale ? SPACING_WHEN_STALE : SPACING_OTHERWISE;
    return now - survey->taken >= spacing * survey->cost || !jitscope_mappings_find(&survey->known, address);
}

static bool is_known(const struct jitscope_survey *survey, const struct jitscope_mapping *mapping) {
    const struct jitscope_mapping *old = jitscope_mappings_find(&survey->known, mapping->start);
    return old && old->start == mapping->start && old->size == mapping->size &&
           old->file_offset == mapping->file_offset && old->inode == mapping->inode &&
           old->device == mapping->device;
}

void jitscope_survey_take(struct jitscope_survey *survey, int maps_fd,
                          const struct jitscope_trace_event *cause, struct jitscope_link *link) {
    uint64_t start = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct jitscope_mappings present = jitscope_procfs_read_mappings(maps_fd);
    survey->cost = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    survey->taken = cause->time;
    survey->may_be_stale = false;

    struct jitscope_trace_event event = {
        .kind = JITSCOPE_TRACE_MAPPING, .time = cause->time, .pid = cause->pid, .tid = cause->tid};
    for (size_t i = 0; i < present.list.count; i++) {
        event.mapping = present.list.items[i];
        if (!is_known(survey, &event.mapping))
            jitscope_link_send(link, &event);
    }
    jitscope_mappings_free(&survey->known);
    survey->known = present;
}
