#include "profiler/samplers/perf/late_samples.h"

#include "base/clock.h"
#include "base/must.h"
#include "profiler/resolve/sample_copy.h"

/* On a crowded CPU, a thread may wait this long for its next turn. */
#define LONGEST_WAIT (250 * JITSCOPE_MILLISECOND)

enum {
    MOST_PERIODS = 32, /* that one sample stands for */
    MAX_WAITING = 256,
    LARGEST_STACK = 64 * 1024,
};

struct jitscope_late_sample {
    struct jitscope_trace_event event;
    uint64_t words[];
};

static struct jitscope_late_sample *take_out(struct jitscope_late_samples *late, size_t index) {
    struct jitscope_late_sample *sample = late->waiting.items[index];
    late->waiting.items[index] = late->waiting.items[--late->waiting.count];
    return sample;
}

static void hold(struct jitscope_late_samples *late, const struct jitscope_trace_event *event) {
    struct jitscope_trace_event held = *event;
    held.sample.stack_size = JITSCOPE_MIN(held.sample.stack_size, LARGEST_STACK);
    struct jitscope_late_sample *sample =
        jitscope_must_have(malloc(sizeof *sample + jitscope_sample_copy_size(&held.sample)));
    sample->event = held;
    jitscope_sample_copy(&sample->event.sample, sample->words);
    JITSCOPE_MUST_APPEND(&late->waiting, sample);
}

bool jitscope_late_samples_take(struct jitscope_late_samples *late, struct jitscope_trace_event *event,
                                bool is_late) {
    uint64_t *duration = &event->sample.measure.duration, period = *duration;
    for (size_t i = 0; i < late->waiting.count; i++) {
        if (late->waiting.items[i]->event.tid == event->tid) {
            *duration += late->waiting.items[i]->event.sample.measure.duration;
            free(take_out(late, i));
            break;
        }
    }
    if (is_late && *duration < MOST_PERIODS * period && late->waiting.count < MAX_WAITING) {
        hold(late, event);
        return false;
    }
    *(is_late ? &late->unnamed_time : &late->named_time) += *duration;
    return true;
}

/* After an exit or an exec, a process's mappings last only until the recorder advances. */
static bool may_wait(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event,
                     uint64_t now) {
    const struct jitscope_process *process = jitscope_recorder_find_process(recorder, event->pid);
    return process && process->started <= event->time && now < event->time + LONGEST_WAIT;
}

static void finish(struct jitscope_late_samples *late, struct jitscope_recorder *recorder) {
    enum { ONE_IN = 20 };
    if (late->unnamed_time > JITSCOPE_MAX(late->named_time / ONE_IN, 20 * JITSCOPE_MILLISECOND))
        jitscope_recorder_note(recorder,
                               "Many samples lack their interpreted frames, since the thread had run on "
                               "before those could be read. --sampler timer stops it for that.");
    free(late->waiting.items);
    *late = (struct jitscope_late_samples){0};
}

void jitscope_late_samples_flush(struct jitscope_late_samples *late, struct jitscope_recorder *recorder,
                                 uint64_t now) {
    for (size_t i = late->waiting.count; i-- > 0;) {
        if (may_wait(recorder, &late->waiting.items[i]->event, now))
            continue;
        struct jitscope_late_sample *sample = take_out(late, i);
        late->unnamed_time += sample->event.sample.measure.duration;
        jitscope_recorder_trace(recorder, &sample->event);
        free(sample);
    }
    if (now == UINT64_MAX)
        finish(late, recorder);
}
