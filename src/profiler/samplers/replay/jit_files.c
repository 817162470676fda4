#include "profiler/samplers/replay/jit_files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"
#include "profiler/sources/dump_reader.h"
#include "profiler/sources/map_line.h"

/* A time this long after the run is the wall clock's. */
#define ONE_YEAR (JITSCOPE_SECOND * 60 * 60 * 24 * 365)

/* For a file's times, and for the run's where they are an estimate. */
#define TOLERANCE (2 * JITSCOPE_SECOND)

/* Anyone may write to /tmp, so this trusts what perf does: the files of this user and of root. Returns -1 for
 * others. */
static int open_trusted(const struct jitscope_replay_input *input, struct jitscope_recorder *recorder,
                        const char *path, struct stat *status_out) {
    if (stat(path, status_out) < 0 || !S_ISREG(status_out->st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, status_out) == 0 &&
        (status_out->st_uid == geteuid() || status_out->st_uid == 0 || status_out->st_uid == input->owner))
        return fd;
    jitscope_recorder_note(
        recorder,
        "%s was not used, because it is not a readable file that you, root or the "
        "perf.data's owner owns. Import as its owner, or put your own copy beside the perf.data.",
        path);
    if (fd >= 0)
        close(fd);
    return -1;
}

/* A copy beside the perf.data comes first, for a run that was brought from a container or another machine. */
static int open_jit_file(const struct jitscope_replay_input *input, struct jitscope_recorder *recorder,
                         const char *path, struct stat *status_out) {
    char *beside = jitscope_must_format("%s/%s", input->folder, jitscope_text_base_name(path));
    int fd = open_trusted(input, recorder, beside, status_out);
    free(beside);
    return fd >= 0 ? fd : open_trusted(input, recorder, path, status_out);
}

/* At some time in the run. Where two such reports share an address, its samples are shown as ambiguous. */
static struct jitscope_stamp undated(const struct jitscope_replay_input *input, pid_t pid,
                                     enum jitscope_route route) {
    return (struct jitscope_stamp){pid, route, input->index.end + 1,
                                   input->index.end + 1 - input->index.start};
}

struct dump {
    const struct jitscope_replay_input *input;
    struct jitscope_recorder *recorder;
    struct jitscope_dump_reader reader;
    pid_t pid;
    bool has_undated;
    bool has_any_in_time;
};

static struct jitscope_stamp stamp_of(struct dump *dump, uint32_t pid, uint64_t time) {
    const struct jitscope_replay_input *input = dump->input;
    const struct perf_event_attr *event = jitscope_replay_input_event(input);
    /* The dump has pids as its own namespace does. */
    pid_t writer = pid == dump->reader.header.pid || (pid_t)dump->reader.header.pid != dump->pid ? dump->pid
                                                                                                 : (pid_t)pid;
    bool is_comparable =
        event->use_clockid && event->clockid == CLOCK_MONOTONIC && (event->sample_type & PERF_SAMPLE_TIME) &&
        !(dump->reader.header.flags & JITSCOPE_JITDUMP_FLAG_CPU_CLOCK) && time < input->index.end + ONE_YEAR;
    dump->has_undated |= !is_comparable;
    dump->has_any_in_time |= !is_comparable || time <= input->index.end;
    return is_comparable ? (struct jitscope_stamp){writer, JITSCOPE_ROUTE_JITDUMP, time, 0}
                         : undated(input, writer, JITSCOPE_ROUTE_JITDUMP);
}

static uint64_t on_load(void *context, uint32_t pid, uint64_t time, const struct jitscope_code *code,
                        const struct jitscope_compiler_info *info) {
    struct dump *dump = context;
    struct jitscope_stamp stamp = stamp_of(dump, pid, time);
    return jitscope_recorder_load_code(dump->recorder, &stamp, code, info);
}

static void on_move(void *context, uint32_t pid, uint64_t time, uint64_t id, uint64_t address) {
    struct dump *dump = context;
    struct jitscope_stamp stamp = stamp_of(dump, pid, time);
    jitscope_recorder_move_code(dump->recorder, &stamp, id, &address, 1);
}

/* Pids come round again, and in containers they are the same each time. */
static void doubt_if_later(const struct jitscope_replay_input *input, struct jitscope_recorder *recorder,
                           const char *path, const struct stat *status, pid_t pid) {
    bool outlived_run = !jitscope_table_get(&input->index.ended_pids, (uint32_t)pid);
    if (!outlived_run && jitscope_clock_nanoseconds(status->st_mtim) >
                             jitscope_replay_input_wall_time(input, input->index.end) + TOLERANCE)
        jitscope_recorder_note(recorder,
                               "%s is newer than the run. Its names are wrong if it is not a copy, but a "
                               "later process's with the same number.",
                               path);
}

void jitscope_jit_files_read_dump(const struct jitscope_replay_input *input,
                                  struct jitscope_recorder *recorder, const char *path, pid_t pid) {
    static const struct jitscope_dump_listener listener = {on_load, on_move};
    struct stat status;
    int fd = open_jit_file(input, recorder, path, &status);
    if (fd < 0) {
        jitscope_recorder_note(
            recorder, "The jitdump %s could not be read. Put it back, or beside the perf.data.", path);
        return;
    }
    struct dump dump = {.input = input, .recorder = recorder, .pid = pid};
    struct jitscope_buffer scratch = {0};
    jitscope_dump_reader_init(&dump.reader, fd, path, &listener, &dump);
    jitscope_dump_reader_catch_up(&dump.reader, true, &scratch);
    if (dump.reader.damage)
        jitscope_recorder_note(recorder, "%s", dump.reader.damage);
    if (dump.has_undated) {
        jitscope_recorder_note(
            recorder, "The jitdump's times cannot be compared with the samples', so an address that was "
                      "reused is ambiguous. Record with `perf record -k 1`.");
        doubt_if_later(input, recorder, path, &status, pid);
    } else if (!dump.has_any_in_time) {
        jitscope_recorder_note(recorder, "The jitdump %s describes nothing from the time of the run.", path);
    }
    jitscope_dump_reader_free(&dump.reader);
    jitscope_buffer_free(&scratch);
}

static void read_map_lines(const struct jitscope_replay_input *input, struct jitscope_recorder *recorder,
                           const char *path, pid_t pid, FILE *stream) {
    struct jitscope_stamp stamp = undated(input, pid, JITSCOPE_ROUTE_PERF_MAP);
    char *line = NULL;
    size_t capacity = 0, offset = 0;
    struct jitscope_map_lines lines = {.recorder = recorder, .path = path};
    for (ssize_t length; (length = getline(&line, &capacity, stream)) > 0; offset += (size_t)length)
        jitscope_map_line_load(&lines, &stamp, line, (size_t)length, offset);
    if (!feof(stream))
        jitscope_recorder_note(recorder, "The perf map %s could not be read past offset %zu: %s.", path,
                               offset, strerror(errno));
    free(line);
}

static void read_map(const struct jitscope_replay_input *input, struct jitscope_recorder *recorder,
                     pid_t pid) {
    char *path = jitscope_must_format("/tmp/perf-%d.map", pid);
    struct stat status;
    int fd = open_jit_file(input, recorder, path, &status);
    if (fd >= 0) {
        FILE *stream = jitscope_must_have(fdopen(fd, "r"));
        uint64_t birth = jitscope_table_get(&input->index.births, (uint32_t)pid);
        bool is_older = birth && jitscope_clock_nanoseconds(status.st_mtim) + TOLERANCE <
                                     jitscope_replay_input_wall_time(input, birth);
        if (is_older)
            jitscope_recorder_note(recorder,
                                   "%s was not used, because it is older than its process. If the perf.data "
                                   "was copied without its date, `touch` the map.",
                                   path);
        else
            read_map_lines(input, recorder, path, pid, stream);
        doubt_if_later(input, recorder, path, &status, pid);
        fclose(stream);
    }
    free(path);
}

void jitscope_jit_files_read_maps(const struct jitscope_replay_input *input,
                                  struct jitscope_recorder *recorder) {
    const struct jitscope_table *sampled = &input->index.sampled_pids, *parents = &input->index.parent_pids;
    for (size_t i = 0; i < sampled->capacity; i++)
        if (sampled->entries[i].value)
            read_map(input, recorder, (pid_t)sampled->entries[i].key);
    for (size_t i = 0; i < parents->capacity; i++)
        if (parents->entries[i].value && !jitscope_table_get(sampled, parents->entries[i].key))
            read_map(input, recorder, (pid_t)parents->entries[i].key);
}
