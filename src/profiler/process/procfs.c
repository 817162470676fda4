#include "profiler/process/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/must.h"
#include "profiler/process/process.h"

static struct jitscope_thread_ids list_numbers(const char *path) {
    struct jitscope_thread_ids ids = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return ids;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (isdigit((unsigned char)entry->d_name[0]))
            JITSCOPE_MUST_APPEND(&ids.list, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    return ids;
}

struct jitscope_thread_ids jitscope_procfs_threads(pid_t pid) {
    char *path = jitscope_must_format("/proc/%d/task", pid);
    struct jitscope_thread_ids threads = list_numbers(path);
    free(path);
    return threads;
}

struct jitscope_thread_ids jitscope_procfs_processes(void) {
    return list_numbers("/proc");
}

int jitscope_procfs_open(pid_t pid, pid_t tid, const char *name) {
    char *path = jitscope_must_format("/proc/%d/task/%d/%s", pid, tid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    return fd;
}

/* /proc counts from boot, with any time suspended, which our clock leaves out. */
static uint64_t from_boot_time(uint64_t time) {
    uint64_t now = jitscope_clock_now(), age = jitscope_clock_read(CLOCK_BOOTTIME) - time;
    return age < now ? now - age : 1;
}

static uint64_t clock_tick(void) {
    return JITSCOPE_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
}

static bool read_stat_of_any(int fd, struct jitscope_thread_stat *stat_out) {
    /* As numbered in proc(5). */
    enum { STATE = 3, PARENT, FLAGS = 9, MINOR_FAULTS, MAJOR_FAULTS = 12, START = 22, SIZE, CPU = 39 };
    enum { USER_TIME = 14, KERNEL_TIME, CHILDREN_USER_TIME, CHILDREN_KERNEL_TIME };
    enum { PF_EXITING = 4 };
    char text[1024] = "";
    if (pread(fd, text, sizeof text - 1, 0) <= 0)
        return false;
    char *name = strchr(text, '('), *name_end = strrchr(text, ')');
    if (!name || !name_end || strlen(name_end) < sizeof ") R")
        return false;
    uint64_t fields[CPU + 1], tick = clock_tick();
    char *next = name_end + strlen(") R");
    for (size_t i = STATE + 1; i <= CPU; i++)
        fields[i] = strtoull(next, &next, 10);
    *stat_out = (struct jitscope_thread_stat){.state = name_end[strlen(") ")],
                                              .is_exiting = fields[FLAGS] & PF_EXITING,
                                              .parent = (pid_t)fields[PARENT],
                                              .page_faults = fields[MINOR_FAULTS] + fields[MAJOR_FAULTS],
                                              .user_time = fields[USER_TIME] * tick,
                                              .kernel_time = fields[KERNEL_TIME] * tick,
                                              .children_user_time = fields[CHILDREN_USER_TIME] * tick,
                                              .children_kernel_time = fields[CHILDREN_KERNEL_TIME] * tick,
                                              .started = from_boot_time(fields[START] * tick),
                                              .start_ticks = fields[START],
                                              .mapped_size = fields[SIZE],
                                              .cpu = (int)fields[CPU]};
    memcpy(stat_out->name, name + 1, JITSCOPE_MIN((size_t)(name_end - name - 1), sizeof stat_out->name - 1));
    return true;
}

bool jitscope_procfs_read_stat(int fd, struct jitscope_thread_stat *stat_out) {
    return read_stat_of_any(fd, stat_out) && stat_out->state != 'Z' && stat_out->state != 'X';
}

bool jitscope_procfs_stat(pid_t pid, pid_t tid, struct jitscope_thread_stat *stat_out) {
    int fd = jitscope_procfs_open(pid, tid, "stat");
    if (fd < 0)
        return false;
    bool is_alive = jitscope_procfs_read_stat(fd, stat_out);
    close(fd);
    return is_alive;
}

bool jitscope_procfs_process_stat(pid_t pid, struct jitscope_thread_stat *stat_out) {
    char *path = jitscope_must_format("/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return false;
    /* Its times may already be in its parent's. */
    bool exists = read_stat_of_any(fd, stat_out) && stat_out->state != 'X';
    close(fd);
    return exists;
}

bool jitscope_procfs_read_schedule(int fd, struct jitscope_schedule *schedule_out) {
    char text[80] = "", *next;
    if (pread(fd, text, sizeof text - 1, 0) <= 0)
        return false;
    schedule_out->cpu_time = strtoull(text, &next, 10);
    schedule_out->queued_time = strtoull(next, &next, 10);
    schedule_out->arrivals = strtoull(next, NULL, 10);
    return schedule_out->arrivals > 0;
}

bool jitscope_procfs_schedule(pid_t pid, pid_t tid, struct jitscope_schedule *schedule_out) {
    int fd = jitscope_procfs_open(pid, tid, "schedstat");
    if (fd < 0)
        return false;
    bool is_counted = jitscope_procfs_read_schedule(fd, schedule_out);
    close(fd);
    return is_counted;
}

uint64_t jitscope_procfs_read_queued_time(int fd) {
    struct jitscope_schedule schedule = {0};
    jitscope_procfs_read_schedule(fd, &schedule);
    return schedule.queued_time;
}

/* "running", or the call's number, its arguments if there is one, and the two registers. */
int jitscope_procfs_blocked_place(pid_t pid, pid_t tid, struct jitscope_blocked_place *place_out) {
    char text[256] = "", *next;
    int fd = jitscope_procfs_open(pid, tid, "syscall");
    int result = fd < 0 || read(fd, text, sizeof text - 1) < 0 ? -errno : 0;
    if (fd >= 0)
        close(fd);
    if (result < 0)
        return result;
    struct jitscope_blocked_place place = {.call = strtoll(text, &next, 10)};
    if (next == text)
        return -EAGAIN;
    for (size_t i = 0; place.call >= 0 && i < JITSCOPE_COUNT_OF(place.arguments); i++)
        place.arguments[i] = strtoull(next, &next, 0);
    place.stack_pointer = strtoull(next, &next, 0);
    place.address = strtoull(next, NULL, 0);
    *place_out = place;
    return 0;
}

uint64_t jitscope_procfs_stolen_time(void) {
    enum { STOLEN = 8 };
    char text[256] = "", *next = text + strlen("cpu");
    int fd = open("/proc/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    uint64_t field = 0;
    for (int i = read(fd, text, sizeof text - 1) > 0 ? 0 : STOLEN; i < STOLEN; i++)
        field = strtoull(next, &next, 10);
    close(fd);
    return field * clock_tick();
}

static uint64_t number_after(const struct jitscope_buffer *text, const char *key, int base) {
    const char *line = strstr((const char *)text->data, key);
    return line ? strtoull(line + strlen(key), NULL, base) : 0;
}

/* A line of ids gives the real one first. */
static uint64_t effective_id(const struct jitscope_buffer *text, const char *key) {
    char *next = strstr((const char *)text->data, key);
    if (!next)
        return 0;
    (void)strtoull(next + strlen(key), &next, 10);
    return strtoull(next, NULL, 10);
}

bool jitscope_procfs_status(pid_t tid, struct jitscope_thread_status *status_out) {
    struct jitscope_buffer text = {0};
    bool found = jitscope_process_read(tid, "status", &text) == 0;
    if (found)
        *status_out =
            (struct jitscope_thread_status){.pid = (pid_t)number_after(&text, "\nTgid:", 10),
                                            .parent = (pid_t)number_after(&text, "\nPPid:", 10),
                                            .tracer = (pid_t)number_after(&text, "\nTracerPid:", 10),
                                            .owner = (uid_t)number_after(&text, "\nUid:", 10),
                                            .effective_user = (uid_t)effective_id(&text, "\nUid:"),
                                            .effective_group = (gid_t)effective_id(&text, "\nGid:"),
                                            .gains_no_privileges = number_after(&text, "\nNoNewPrivs:", 10),
                                            .permitted_capabilities = number_after(&text, "\nCapPrm:", 16),
                                            .ignored_signals = number_after(&text, "\nSigIgn:", 16),
                                            .caught_signals = number_after(&text, "\nSigCgt:", 16)};
    jitscope_buffer_free(&text);
    return found;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH" */
static bool parse_mapping(char *line, struct jitscope_mapping *mapping_out, bool *is_executable_out) {
    enum { HEX = 16, DECIMAL = 10 };
    struct jitscope_mapping mapping = {.start = strtoull(line, &line, HEX)};
    if (*line != '-')
        return false;
    mapping.size = strtoull(line + 1, &line, HEX) - mapping.start;
    if (strnlen(line, sizeof " rwxp") < sizeof " rwxp")
        return false;
    *is_executable_out = line[strlen(" rw")] == 'x';
    mapping.is_shared = line[strlen(" rwx")] == 's';
    mapping.file_offset = strtoull(line + strlen(" rwxp"), &line, HEX);
    unsigned major = strtoul(line, &line, HEX), minor = strtoul(line + (*line == ':'), &line, HEX);
    mapping.device = makedev(major, minor);
    mapping.inode = strtoull(line, &line, DECIMAL);
    line += strspn(line, " ");
    mapping.path = *line ? line : "//anon";
    *mapping_out = mapping;
    return true;
}

static bool is_anonymous(const struct jitscope_mapping *mapping) {
    return !mapping->inode || jitscope_text_starts_with(mapping->path, "/anon_hugepage");
}

/* The mappings from `first` on are anonymous, and lie between two of one file. */
static void make_parts_of(struct jitscope_mappings *mappings, size_t first,
                          const struct jitscope_mapping *file) {
    for (size_t i = first; i < mappings->list.count; i++) {
        struct jitscope_mapping part = *file;
        part.start = mappings->list.items[i].start;
        part.size = mappings->list.items[i].size;
        part.is_anonymous_part = true;
        mappings->list.items[i] = part;
    }
}

struct jitscope_mappings jitscope_procfs_read_mappings(int fd) {
    struct jitscope_mappings mappings = {0};
    if (fd < 0)
        return mappings;
    char *rest = jitscope_file_read_all(fd, &mappings.text) == 0 ? (char *)mappings.text.data : NULL;
    close(fd);
    struct jitscope_mapping mapping, file = {0}; /* the first mapping of the latest file */
    size_t after_file = 0;
    bool is_executable;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (!parse_mapping(line, &mapping, &is_executable))
            continue;
        if (!is_anonymous(&mapping)) {
            bool is_same_file = mapping.inode == file.inode && mapping.device == file.device;
            mapping.load_address = is_same_file ? file.load_address : mapping.start - mapping.file_offset;
            if (!is_same_file)
                file = mapping;
            else if (!file.is_shared)
                make_parts_of(&mappings, after_file, &file);
            after_file = mappings.list.count + is_executable;
        }
        if (is_executable)
            JITSCOPE_MUST_APPEND(&mappings.list, mapping);
    }
    return mappings;
}

void jitscope_mappings_free(struct jitscope_mappings *mappings) {
    free(mappings->list.items);
    jitscope_buffer_free(&mappings->text);
    *mappings = (struct jitscope_mappings){0};
}

static int compare_with_mapping(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const struct jitscope_mapping *mapping = item;
    return address < mapping->start ? -1 : address - mapping->start >= mapping->size;
}

const struct jitscope_mapping *jitscope_mappings_find(const struct jitscope_mappings *mappings,
                                                      uint64_t address) {
    if (mappings->list.count == 0)
        return NULL;
    return bsearch(&address, mappings->list.items, mappings->list.count, sizeof *mappings->list.items,
                   compare_with_mapping);
}
