#include "profiler/samplers/perf/cpus.h"

#include <ctype.h>
#include <unistd.h>

#include "base/file.h"
#include "base/must.h"
#include "profiler/process/process.h"

/* "0-3,8". Fails if there is no such file, or it is empty. */
static bool read_list(const char *path, struct jitscope_cpus *cpus_out) {
    struct jitscope_buffer text = {0};
    char *next = jitscope_file_read(path, &text) == 0 ? (char *)text.data : NULL;
    bool has_any = next && isdigit((unsigned char)*next);
    if (has_any)
        CPU_ZERO_S(sizeof *cpus_out, cpus_out->parts);
    for (; next && isdigit((unsigned char)*next); next += *next == ',') {
        size_t first = strtoul(next, &next, 10), last = *next == '-' ? strtoul(next + 1, &next, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < JITSCOPE_MAX_CPUS; cpu++)
            CPU_SET_S(cpu, sizeof *cpus_out, cpus_out->parts);
    }
    jitscope_buffer_free(&text);
    return has_any;
}

/* A group without the controller has its parent's CPUs, and a container may see its own group as the root. */
static bool read_nearest(const char *mount, const char *group, const char *file,
                         struct jitscope_cpus *cpus_out) {
    for (int length = (int)strcspn(group, "\n"); length >= 0; length--) {
        if (group[length] != '/' && group[length] != '\n')
            continue;
        char *path = jitscope_must_format("%s%.*s/%s", mount, length, group, file);
        bool is_found = read_list(path, cpus_out);
        free(path);
        if (is_found)
            return true;
    }
    return false;
}

/* The file has a line "NUMBER:CONTROLLERS:PATH" for each hierarchy. That of version 2 names none. */
static bool read_cpuset(pid_t pid, struct jitscope_cpus *cpus_out) {
    struct jitscope_buffer text = {0};
    bool is_found = false;
    if (jitscope_process_read(pid, "cgroup", &text) == 0 && !strstr((const char *)text.data, "/..")) {
        const char *old = strstr((const char *)text.data, ":cpuset:"),
                   *new = strstr((const char *)text.data, "0::");
        if (old)
            is_found = read_nearest("/sys/fs/cgroup/cpuset", old + strlen(":cpuset:"),
                                    "cpuset.effective_cpus", cpus_out);
        else if (new)
            is_found = read_nearest("/sys/fs/cgroup", new + strlen("0::"), "cpuset.cpus.effective", cpus_out);
    }
    jitscope_buffer_free(&text);
    return is_found;
}

struct jitscope_cpus jitscope_cpus_allowed(pid_t pid) {
    struct jitscope_cpus cpus = {0};
    if (!read_cpuset(pid ? pid : getpid(), &cpus))
        read_list("/sys/devices/system/cpu/online", &cpus);
    jitscope_cpus_add_affinity(&cpus, pid);
    return cpus;
}

bool jitscope_cpus_add_affinity(struct jitscope_cpus *cpus, pid_t tid) {
    struct jitscope_cpus affinity;
    if (sched_getaffinity(tid, sizeof affinity, affinity.parts) < 0)
        return false;
    CPU_OR_S(sizeof affinity, affinity.parts, affinity.parts, cpus->parts);
    bool is_wider = !CPU_EQUAL_S(sizeof affinity, affinity.parts, cpus->parts);
    *cpus = affinity;
    return is_wider;
}
