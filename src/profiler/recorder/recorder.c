#include "profiler/recorder/recorder_state.h"

#include "base/clock.h"
#include "base/must.h"

static struct jitscope_writer *start_writing(int fd, const char *command, const char *public_command,
                                             const struct jitscope_sampler *sampler) {
    const struct jitscope_past *past = sampler->past;
    struct jitscope_recording_start start = {.command = command,
                                             .public_command = public_command,
                                             .sampler = sampler->name,
                                             .machine = jitscope_elf_arch_native()->machine,
                                             .frequency = sampler->frequency,
                                             .time = past ? past->start : jitscope_clock_now(),
                                             .wall_time = past ? past->wall_start
                                                               : jitscope_clock_read(CLOCK_REALTIME)};
    if (past) {
        start.mean_weight = past->mean_weight;
        start.mean_period = past->mean_period;
    }
    return jitscope_writer_create(fd, &start);
}

static void start_sources(struct jitscope_recorder *recorder) {
    for (const struct jitscope_source_type *const *type = jitscope_source_types; *type; type++) {
        void *state = (*type)->create(recorder);
        if (state)
            JITSCOPE_MUST_APPEND(&recorder->sources, (struct jitscope_source){*type, state});
    }
}

int jitscope_recorder_create(int fd, const char *command, const char *public_command,
                             struct jitscope_sampler *sampler, struct jitscope_runtimes *runtimes,
                             struct jitscope_error *error, struct jitscope_recorder **recorder_out) {
    struct jitscope_recorder *recorder = jitscope_must_allocate(1, sizeof *recorder);
    int result = jitscope_waiter_open(&recorder->waiter);
    if (result < 0) {
        sampler->finish(sampler, NULL);
        free(recorder);
        return jitscope_error_set(error, result, "cannot start recording: %s", strerror(-result));
    }
    recorder->sampler = sampler;
    recorder->runtimes = runtimes;
    recorder->writer = start_writing(fd, command, public_command, sampler);
    recorder->queue = jitscope_queue_start(recorder->writer);
    if (!sampler->past)
        start_sources(recorder);
    result = jitscope_writer_flush(recorder->writer);
    if (result < 0) {
        jitscope_recorder_finish(recorder);
        return jitscope_error_set(error, result, "cannot write the recording: %s; free some space or use -o",
                                  strerror(-result));
    }
    *recorder_out = recorder;
    return 0;
}

int jitscope_recorder_finish(struct jitscope_recorder *recorder) {
    uint64_t end = recorder->sampler->past ? recorder->sampler->past->end : 0;
    recorder->sampler->finish(recorder->sampler, recorder);
    if (end == 0)
        end = jitscope_clock_now();
    JITSCOPE_TELL_SOURCES(recorder, poll, end)
    jitscope_recorder_forget_processes(recorder, end);
    for (size_t i = 0; i < recorder->sources.count; i++)
        recorder->sources.items[i].type->destroy(recorder->sources.items[i].state);
    jitscope_queue_finish(recorder->queue);
    int result = jitscope_writer_finish(recorder->writer, end);

    jitscope_binary_files_free(&recorder->binaries);
    jitscope_objects_free(&recorder->objects);
    jitscope_waiter_close(&recorder->waiter);
    jitscope_strings_free(&recorder->names);
    free(recorder->sources.items);
    free(recorder);
    return result;
}

void jitscope_recorder_prepare(struct jitscope_recorder *recorder, struct jitscope_environment *environment) {
    if (recorder->sampler->prepare)
        recorder->sampler->prepare(environment);
    JITSCOPE_TELL_SOURCES(recorder, prepare, environment)
}

void jitscope_recorder_step(struct jitscope_recorder *recorder) {
    uint64_t now = jitscope_waiter_wait(&recorder->waiter);
    recorder->sampler->drain(recorder->sampler, recorder, now);
    JITSCOPE_TELL_SOURCES(recorder, poll, now)
    jitscope_queue_advance(recorder->queue, now);
}

void jitscope_recorder_settle(struct jitscope_recorder *recorder, uint64_t time) {
    jitscope_queue_settle(recorder->queue, time);
}

uint64_t jitscope_recorder_add_kernel(struct jitscope_recorder *recorder, const char *name,
                                      const char *module) {
    const struct jitscope_range somewhere = {.size = 1};
    struct jitscope_code code = {.name = name, .module = module, .ranges = &somewhere, .range_count = 1};
    return jitscope_writer_code(recorder->writer, &(struct jitscope_stamp){.route = JITSCOPE_ROUTE_BINARY},
                                &code, 0);
}

void jitscope_recorder_watch(struct jitscope_recorder *recorder, int fd) {
    jitscope_waiter_watch(&recorder->waiter, fd);
}

struct jitscope_wakening jitscope_recorder_wakening(const struct jitscope_recorder *recorder) {
    return recorder->waiter.wakening;
}
