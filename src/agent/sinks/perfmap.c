/* /tmp/perf-PID.map. Another JIT in the process may write it too, so each function is one appended write. */
#include "format/profiler/perfmap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/sinks/host.h"
#include "agent/sinks/sink.h"
#include "base/clock.h"
#include "base/file.h"

struct perfmap_sink {
    struct jitscope_held_file file;
    struct jitscope_buffer lines;
};

/* In wall-clock nanoseconds; 0 if unknown. */
static uint64_t process_start_time(void) {
    enum { FIELDS_FROM_NAME_TO_START = 20, LONGEST_STAT = 1024 };
    char text[LONGEST_STAT];
    jitscope_proc_read("self", "stat", text, sizeof text);
    const char *field = strrchr(text, ')');
    for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return 0;
    uint64_t since_boot = strtoull(field, NULL, 10) * (JITSCOPE_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    return jitscope_clock_read(CLOCK_REALTIME) - jitscope_clock_read(CLOCK_BOOTTIME) + since_boot;
}

/* A map left by an earlier process with our number would lend its names to our code. */
static bool is_stale(const struct stat *status) {
    /* Both times are coarse, and emptying a map that is in use would be the worse mistake. */
    const uint64_t margin = 50 * JITSCOPE_MILLISECOND;
    return status->st_size && jitscope_clock_nanoseconds(status->st_mtim) + margin < process_start_time();
}

static int open_map(struct perfmap_sink *sink, struct jitscope_error *error, struct stat *status) {
    char path[sizeof "/tmp/perf-2147483647.map"];
    snprintf(path, sizeof path, "/tmp/perf-%u.map", (unsigned)getpid());
    int fd =
        open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
    int result = jitscope_held_file_take(&sink->file, fd, status);
    if (result == 0 && (!S_ISREG(status->st_mode) || status->st_uid != geteuid() || status->st_nlink != 1))
        result = -ELOOP;
    if (result == 0 && is_stale(status) && ftruncate(sink->file.fd, 0) < 0)
        result = -errno;
    if (result == 0)
        return 0;
    jitscope_held_file_close(&sink->file);
    if (result == -ELOOP)
        return jitscope_error_set(error, -EPERM, "%s is a link, or not this user's own file; remove it",
                                  path);
    return jitscope_error_set(error, result, "cannot open %s: %s", path, strerror(-result));
}

static int write_code(void *context, const struct jitscope_event *event) {
    struct perfmap_sink *sink = context;
    const struct jitscope_code *code = event->code;
    jitscope_buffer_clear(&sink->lines);
    for (size_t i = 0; i < code->range_count; i++)
        jitscope_perfmap_write_line(&sink->lines, code->ranges[i].address, code->ranges[i].size, code->name);
    if (sink->lines.failed)
        return -ENOMEM;
    struct stat status;
    int result = jitscope_held_file_check(&sink->file, &status) ? 0 : open_map(sink, NULL, &status);
    if (result == 0)
        result = jitscope_file_size_check((uint64_t)status.st_size + sink->lines.size);
    return result < 0 ? result : jitscope_file_write_all(sink->file.fd, sink->lines.data, sink->lines.size);
}

static int after_fork(void *context) {
    struct perfmap_sink *sink = context;
    jitscope_held_file_close(&sink->file);
    return JITSCOPE_LISTENER_REPLAY;
}

static void close_sink(void *context) {
    struct perfmap_sink *sink = context;
    jitscope_held_file_close(&sink->file);
    jitscope_buffer_free(&sink->lines);
}

static int open_sink(const struct jitscope_options *options, struct jitscope_error *error,
                     struct jitscope_listener *listener) {
    (void)options;
    struct stat status;
    return open_map(listener->context, error, &status);
}

const struct jitscope_sink_type jitscope_perfmap_sink = {
    .context_size = sizeof(struct perfmap_sink),
    .open = open_sink,
    .listener = {.name = "the perfmap sink",
                 .code_load = write_code,
                 .code_move = write_code,
                 .after_fork = after_fork,
                 .close = close_sink},
};
