/* Finds and watches each process's /tmp/perf-PID.map, in the process's own namespaces. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/table.h"
#include "base/text.h"
#include "profiler/process/process.h"
#include "profiler/recorder/source.h"
#include "profiler/sources/map_reader.h"

/* How often a process that maps code is checked for having entered another mount namespace. */
#define NAMESPACE_INTERVAL (10 * JITSCOPE_MILLISECOND)

/* One /tmp. Holding it open keeps a private one readable after its namespace has gone. */
struct folder {
    int fd;
    bool watched;
    size_t users;
    struct stat identity;
};

struct map {
    struct jitscope_process process;
    struct folder *folder;
    uint64_t folder_checked;
    char path[sizeof "/tmp/perf-4294967295.map"];
    const char *name;                  /* within `path` */
    struct jitscope_map_reader reader; /* its descriptor is -1 until the file is found */
    ino_t inode;
    int watch;
    bool changed;
    bool ours_to_remove;
};

struct maps {
    struct jitscope_recorder *recorder;
    int inotify_fd;
    JITSCOPE_ARRAY(struct folder *) folders;
    JITSCOPE_ARRAY(struct map *) list;
    struct jitscope_table by_pid;
    struct jitscope_buffer scratch;
};

static void *create(struct jitscope_recorder *recorder) {
    struct maps *maps = jitscope_must_allocate(1, sizeof *maps);
    maps->recorder = recorder;
    maps->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (maps->inotify_fd >= 0)
        jitscope_recorder_watch(recorder, maps->inotify_fd);
    return maps;
}

static void destroy(void *source) {
    struct maps *maps = source;
    if (maps->inotify_fd >= 0)
        close(maps->inotify_fd);
    free(maps->folders.items);
    free(maps->list.items);
    jitscope_table_free(&maps->by_pid);
    jitscope_buffer_free(&maps->scratch);
    free(maps);
}

static int add_watch(const struct maps *maps, int fd, uint32_t events) {
    char *path = jitscope_must_format("/proc/self/fd/%d", fd);
    int watch = inotify_add_watch(maps->inotify_fd, path, events);
    free(path);
    return watch;
}

/* Takes over `fd`. */
static struct folder *use_folder(struct maps *maps, int fd) {
    struct stat identity = {0};
    fstat(fd, &identity);
    for (size_t i = 0; i < maps->folders.count; i++) {
        struct folder *folder = maps->folders.items[i];
        if (folder->identity.st_dev == identity.st_dev && folder->identity.st_ino == identity.st_ino) {
            close(fd);
            folder->users++;
            return folder;
        }
    }
    struct folder *folder = jitscope_must_allocate(1, sizeof *folder);
    *folder = (struct folder){fd, add_watch(maps, fd, IN_CREATE | IN_MOVED_TO) >= 0, 1, identity};
    JITSCOPE_MUST_APPEND(&maps->folders, folder);
    return folder;
}

static void release_folder(struct maps *maps, struct folder *folder) {
    if (!folder || --folder->users > 0)
        return;
    for (size_t i = 0; i < maps->folders.count; i++)
        if (maps->folders.items[i] == folder)
            maps->folders.items[i] = maps->folders.items[--maps->folders.count];
    close(folder->fd);
    free(folder);
}

static void close_file(struct maps *maps, struct map *map, bool is_final) {
    if (map->reader.tail.fd < 0)
        return;
    jitscope_map_reader_poll(&map->reader, UINT64_MAX, is_final, &maps->scratch);
    inotify_rm_watch(maps->inotify_fd, map->watch);
    close(map->reader.tail.fd);
    map->reader.tail.fd = -1;
}

/* At once, so that nothing is left if we are killed. The writer and we both keep it open. */
static void unlink_if_ours(const struct map *map) {
    if (map->ours_to_remove && map->reader.tail.fd >= 0)
        jitscope_tail_unlink(&map->reader.tail, map->folder->fd, map->name);
}

/* Pids come round again, and nothing removes their maps. */
static bool is_from_earlier_process(const struct map *map, const struct stat *status) {
    uint64_t wall_started =
        jitscope_clock_read(CLOCK_REALTIME) - (jitscope_clock_now() - map->process.started);
    return jitscope_clock_nanoseconds(status->st_mtim) + JITSCOPE_LONGEST_TICK < wall_started;
}

static void look_for_file(struct maps *maps, struct map *map) {
    struct stat status;
    if (!map->folder || fstatat(map->folder->fd, map->name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (map->reader.tail.fd >= 0 && status.st_ino == map->inode))
        return;
    int fd = S_ISREG(status.st_mode)
                 ? openat(map->folder->fd, map->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                 : -1;
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        !jitscope_process_owns(&map->process, &status)) {
        jitscope_recorder_note(
            maps->recorder, "%s was not used, because it is not a readable file that the profiled user owns.",
            map->path);
        if (fd >= 0)
            close(fd);
        return;
    }
    close_file(maps, map, true);
    map->reader = (struct jitscope_map_reader){.lines = {.recorder = maps->recorder, .path = map->path},
                                               .tail = {.fd = fd},
                                               .pid = map->process.pid,
                                               .last_arrival = map->process.started};
    if (is_from_earlier_process(map, &status))
        jitscope_tail_skip(&map->reader.tail, (uint64_t)status.st_size);
    map->inode = status.st_ino;
    map->watch = add_watch(maps, fd, IN_MODIFY);
    map->reader.is_watched = map->watch >= 0;
    map->changed = true;
    unlink_if_ours(map);
}

static void find_folder(struct maps *maps, struct map *map, const struct map *parent) {
    int fd = jitscope_process_open_folder(&map->process, "/tmp");
    if (fd < 0 && map->folder)
        return;
    /* The process has gone already. */
    if (fd < 0 && parent && parent->folder)
        fd = fcntl(parent->folder->fd, F_DUPFD_CLOEXEC, 0);
    else if (fd < 0)
        fd = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return;
    struct folder *folder = use_folder(maps, fd);
    if (folder != map->folder)
        close_file(maps, map, true);
    release_folder(maps, map->folder);
    map->folder = folder;
    look_for_file(maps, map);
}

static struct map *map_of(struct maps *maps, const struct jitscope_process *process) {
    struct map *map = jitscope_table_get_pointer(&maps->by_pid, (uint32_t)process->pid);
    if (!map) {
        map = jitscope_must_allocate(1, sizeof *map);
        map->reader.tail.fd = -1;
        map->process = *process;
        snprintf(map->path, sizeof map->path, "/tmp/perf-%u.map", (unsigned)process->inner_pid);
        map->name = jitscope_text_base_name(map->path);
        JITSCOPE_MUST_APPEND(&maps->list, map);
        jitscope_must_succeed(jitscope_table_put(&maps->by_pid, (uint32_t)process->pid, (uintptr_t)map));
    }
    map->process.owner = process->owner;
    if (!map->ours_to_remove && process->map_is_ours) {
        map->ours_to_remove = true;
        unlink_if_ours(map);
    }
    return map;
}

static void forked(void *source, const struct jitscope_process *process,
                   const struct jitscope_process *parent) {
    struct maps *maps = source;
    find_folder(maps, map_of(maps, process),
                jitscope_table_get_pointer(&maps->by_pid, (uint32_t)parent->pid));
}

static void mapped(void *source, const struct jitscope_process *process,
                   const struct jitscope_mapping *mapping, uint64_t time) {
    struct maps *maps = source;
    struct map *map = map_of(maps, process);
    bool is_anonymous = !jitscope_mapping_has_file(mapping) && mapping->path[0] != '[';
    bool is_new_program = map->process.started != process->started;
    if (is_anonymous && time - map->folder_checked >= NAMESPACE_INTERVAL)
        map->folder_checked = time;
    else if (map->folder && !is_new_program)
        return;
    map->process.started = process->started;
    find_folder(maps, map, NULL);
}

static void process_ended(void *source, const struct jitscope_process *process, uint64_t time, bool exited) {
    (void)time;
    struct maps *maps = source;
    struct map *map =
        exited ? (void *)(uintptr_t)jitscope_table_remove(&maps->by_pid, (uint32_t)process->pid) : NULL;
    if (!map)
        return;
    look_for_file(maps, map);
    close_file(maps, map, !process->outlives_recording);
    release_folder(maps, map->folder);
    for (size_t i = 0; i < maps->list.count; i++)
        if (maps->list.items[i] == map)
            maps->list.items[i] = maps->list.items[--maps->list.count];
    free(map);
}

static void take_notification(struct maps *maps, const struct inotify_event *event) {
    bool overflowed = event->mask & IN_Q_OVERFLOW;
    if (event->len && !jitscope_text_starts_with(event->name, "perf-"))
        return;
    for (size_t i = 0; i < maps->list.count; i++) {
        struct map *map = maps->list.items[i];
        if (overflowed || (event->len && strcmp(event->name, map->name) == 0))
            look_for_file(maps, map);
        map->changed |= overflowed || event->wd == map->watch;
    }
}

static void poll_maps(void *source, uint64_t now) {
    (void)now;
    struct maps *maps = source;
    _Alignas(struct inotify_event) char events[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
    ssize_t size = read(maps->inotify_fd, events, sizeof events);
    /* If all that woke the recorder was writes to one map, the first of them did. */
    uint64_t first_by = size == sizeof(struct inotify_event)
                            ? jitscope_recorder_readiness(maps->recorder).readable_by
                            : UINT64_MAX;
    for (const char *next = events; next < events + JITSCOPE_MAX(size, 0);) {
        const struct inotify_event *event = (const void *)next;
        take_notification(maps, event);
        next += sizeof *event + event->len;
    }
    for (size_t i = 0; i < maps->list.count; i++) {
        struct map *map = maps->list.items[i];
        if (map->folder && !map->folder->watched)
            look_for_file(maps, map);
        if (map->reader.tail.fd >= 0 && (map->changed || !map->reader.is_watched))
            jitscope_map_reader_poll(&map->reader, first_by, false, &maps->scratch);
        map->changed = false;
    }
}

const struct jitscope_source_type jitscope_perfmap_source = {.create = create,
                                                             .destroy = destroy,
                                                             .forked = forked,
                                                             .mapped = mapped,
                                                             .process_ended = process_ended,
                                                             .poll = poll_maps};
