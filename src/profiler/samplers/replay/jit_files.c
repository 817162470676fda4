/* Jitdumps and perf maps, long after they were written. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"
#include "profiler/process/process.h"
#include "profiler/samplers/replay/state.h"
#include "profiler/sources/dump_reader.h"
#include "profiler/sources/map_line.h"

/* A time this long after the run is the wall clock's. */
#define ONE_YEAR (JITSCOPE_SECOND * 60 * 60 * 24 * 365)

/* For a file's times, and for the run's where they are an estimate. */
#define TOLERANCE (2 * JITSCOPE_SECOND)

/* Anyone may write to /tmp, so this trusts what perf does: the files of this user and of root. Returns -1 for
 * others. */
static int open_trusted(const struct jitscope_import *import, const char *path, struct stat *status_out) {
    if (stat(path, status_out) < 0 || !S_ISREG(status_out->st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, status_out) == 0 &&
        (status_out->st_uid == geteuid() || status_out->st_uid == 0 || status_out->st_uid == import->owner))
        return fd;
    jitscope_recorder_note(
        import->recorder,
        "%s was not used, because it is not a readable file that you, root or the "
        "perf.data's owner owns. Import as its owner, or put your own copy beside the perf.data.",
        path);
    if (fd >= 0)
        close(fd);
    return -1;
}

/* A copy beside the perf.data comes first, for a run that was brought from a container or another machine. */
static int open_jit_file(const struct jitscope_import *import, const char *path, struct stat *status_out) {
    char *beside = jitscope_must_format("%s/%s", import->folder, jitscope_text_base_name(path));
    int fd = open_trusted(import, beside, status_out);
    free(beside);
    return fd >= 0 ? fd : open_trusted(import, path, status_out);
}

/* At some time in the run. Where two such reports share an address, its samples are shown as ambiguous. */
static struct jitscope_stamp undated(const struct jitscope_import *import, pid_t pid,
                                     enum jitscope_route route) {
    return (struct jitscope_stamp){pid, route, import->past.end + 1,
                                   import->past.end + 1 - import->past.start};
}

struct dump {
    struct jitscope_import *import;
    struct jitscope_dump_reader reader;
    pid_t pid;
    bool has_undated;
    bool has_any_in_time;
};

static struct jitscope_stamp stamp_of(struct dump *dump, uint32_t pid, uint64_t time) {
    const struct jitscope_import *import = dump->import;
    const struct perf_event_attr *event = &import->file.events.items[import->overview.first_chosen];
    /* The dump has pids as its own namespace does. */
    pid_t writer = pid == dump->reader.header.pid || (pid_t)dump->reader.header.pid != dump->pid ? dump->pid
                                                                                                 : (pid_t)pid;
    bool is_comparable =
        event->use_clockid && event->clockid == CLOCK_MONOTONIC && (event->sample_type & PERF_SAMPLE_TIME) &&
        !(dump->reader.header.flags & JITSCOPE_JITDUMP_FLAG_CPU_CLOCK) && time < import->past.end + ONE_YEAR;
    dump->has_undated |= !is_comparable;
    dump->has_any_in_time |= !is_comparable || time <= import->past.end;
    return is_comparable ? (struct jitscope_stamp){writer, JITSCOPE_ROUTE_JITDUMP, time, 0}
                         : undated(import, writer, JITSCOPE_ROUTE_JITDUMP);
}

static uint64_t on_load(void *context, uint32_t pid, uint64_t time, const struct jitscope_code *code) {
    struct dump *dump = context;
    struct jitscope_stamp stamp = stamp_of(dump, pid, time);
    return jitscope_recorder_load_code(dump->import->recorder, &stamp, code);
}

static void on_move(void *context, uint32_t pid, uint64_t time, uint64_t id, uint64_t address) {
    struct dump *dump = context;
    struct jitscope_stamp stamp = stamp_of(dump, pid, time);
    jitscope_recorder_move_code(dump->import->recorder, &stamp, id, &address, 1);
}

/* Pids come round again, and in containers they are the same each time. */
static void doubt_if_later(const struct jitscope_import *import, const char *path, const struct stat *status,
                           pid_t pid) {
    bool outlived_run = !jitscope_table_get(&import->overview.ended_pids, (uint32_t)pid);
    if (!outlived_run && jitscope_clock_nanoseconds(status->st_mtim) >
                             jitscope_import_wall_time(import, import->past.end) + TOLERANCE)
        jitscope_recorder_note(import->recorder,
                               "%s is newer than the run. Its names are wrong if it is not a copy, but a "
                               "later process's with the same number.",
                               path);
}

static void read_dump(struct jitscope_import *import, const char *path, pid_t pid) {
    static const struct jitscope_dump_listener listener = {on_load, on_move};
    struct stat status;
    int fd = open_jit_file(import, path, &status);
    if (fd < 0) {
        jitscope_recorder_note(import->recorder,
                               "The jitdump %s could not be read. Put it back, or beside the perf.data.",
                               path);
        return;
    }
    struct dump dump = {.import = import, .pid = pid};
    struct jitscope_buffer scratch = {0};
    jitscope_dump_reader_init(&dump.reader, fd, path, &listener, &dump);
    jitscope_dump_reader_catch_up(&dump.reader, true, &scratch);
    if (dump.reader.damage)
        jitscope_recorder_note(import->recorder, "%s", dump.reader.damage);
    if (dump.has_undated) {
        jitscope_recorder_note(
            import->recorder,
            "The jitdump's times cannot be compared with the samples', so an address that was "
            "reused is ambiguous. Record with `perf record -k 1`.");
        doubt_if_later(import, path, &status, pid);
    } else if (!dump.has_any_in_time) {
        jitscope_recorder_note(import->recorder, "The jitdump %s describes nothing from the time of the run.",
                               path);
    }
    jitscope_dump_reader_free(&dump.reader);
    jitscope_buffer_free(&scratch);
}

static void read_map_lines(const struct jitscope_import *import, const char *path, pid_t pid, FILE *stream) {
    struct jitscope_stamp stamp = undated(import, pid, JITSCOPE_ROUTE_PERF_MAP);
    char *line = NULL;
    size_t capacity = 0, offset = 0;
    struct jitscope_map_lines lines = {.recorder = import->recorder, .path = path};
    for (ssize_t length; (length = getline(&line, &capacity, stream)) > 0; offset += (size_t)length)
        jitscope_map_line_load(&lines, &stamp, line, (size_t)length, offset);
    if (!feof(stream))
        jitscope_recorder_note(import->recorder, "The perf map %s could not be read past offset %zu: %s.",
                               path, offset, strerror(errno));
    free(line);
}

static void read_map(const struct jitscope_import *import, pid_t pid) {
    char *path = jitscope_must_format("/tmp/perf-%d.map", pid);
    struct stat status;
    int fd = open_jit_file(import, path, &status);
    if (fd >= 0) {
        FILE *stream = jitscope_must_have(fdopen(fd, "r"));
        uint64_t birth = jitscope_table_get(&import->overview.births, (uint32_t)pid);
        bool is_older = birth && jitscope_clock_nanoseconds(status.st_mtim) + TOLERANCE <
                                     jitscope_import_wall_time(import, birth);
        if (is_older)
            jitscope_recorder_note(import->recorder,
                                   "%s was not used, because it is older than its process. If the perf.data "
                                   "was copied without its date, `touch` the map.",
                                   path);
        else
            read_map_lines(import, path, pid, stream);
        doubt_if_later(import, path, &status, pid);
        fclose(stream);
    }
    free(path);
}

void jitscope_import_read_dump(struct jitscope_import *import, const struct jitscope_trace_event *event) {
    const char *path = event->mapping.path;
    if (!jitscope_mapping_is_jitdump(&event->mapping) || jitscope_table_get(&import->dumps, (uintptr_t)path))
        return;
    jitscope_must_succeed(jitscope_table_put(&import->dumps, (uintptr_t)path, true));
    read_dump(import, path, event->pid);
}

void jitscope_import_read_maps(struct jitscope_import *import) {
    const struct jitscope_table *sampled = &import->overview.sampled_pids,
                                *parents = &import->overview.parent_pids;
    for (size_t i = 0; i < sampled->capacity; i++)
        if (sampled->entries[i].value)
            read_map(import, (pid_t)sampled->entries[i].key);
    for (size_t i = 0; i < parents->capacity; i++)
        if (parents->entries[i].value && !jitscope_table_get(sampled, parents->entries[i].key))
            read_map(import, (pid_t)parents->entries[i].key);
}
