#include "profiler/samplers/usage.h"

#include "base/clock.h"
#include "base/must.h"
#include "profiler/process/process.h"

void jitscope_usage_count_free(struct jitscope_usage_count *count) {
    free(count->processes.items);
    free(count->strangers.list.items);
    jitscope_table_free(&count->indexes);
}

static struct jitscope_counted_process *find(const struct jitscope_usage_count *count, pid_t pid) {
    uint64_t number = jitscope_table_get(&count->indexes, (uint32_t)pid);
    return number ? &count->processes.items[number - 1] : NULL;
}

const struct jitscope_counted_process *jitscope_usage_count_find(const struct jitscope_usage_count *count,
                                                                 pid_t pid) {
    return find(count, pid);
}

static void append(struct jitscope_usage_count *count, struct jitscope_counted_process process) {
    JITSCOPE_MUST_APPEND(&count->processes, process);
    jitscope_must_succeed(jitscope_table_put(&count->indexes, (uint32_t)process.pid, count->processes.count));
}

void jitscope_usage_count_add(struct jitscope_usage_count *count, pid_t pid, pid_t parent) {
    if (!find(count, pid))
        append(count, (struct jitscope_counted_process){.pid = pid, .parent = parent});
}

/* /proc rounds down to 10 ms, so the process's own clock gives the sum. */
static struct jitscope_usage own_usage(pid_t pid, const struct jitscope_thread_stat *stat) {
    uint64_t coarse = stat->user_time + stat->kernel_time;
    uint64_t exact = jitscope_process_cpu_time(pid);
    uint64_t rest = exact - JITSCOPE_MIN(exact, coarse), in_kernel = stat->kernel_time ? rest / 2 : 0;
    return (struct jitscope_usage){stat->user_time + rest - in_kernel, stat->kernel_time + in_kernel};
}

static bool read_process(struct jitscope_counted_process *process) {
    struct jitscope_thread_stat stat;
    if (!jitscope_procfs_process_stat(process->pid, &stat) ||
        (process->start_ticks && process->start_ticks != stat.start_ticks))
        return false;
    struct jitscope_usage usage = own_usage(process->pid, &stat);
    jitscope_usage_add(&usage, (struct jitscope_usage){stat.children_user_time, stat.children_kernel_time});
    process->latest = jitscope_usage_since(usage, process->before);
    process->start_ticks = stat.start_ticks;
    process->parent = stat.parent;
    return true;
}

void jitscope_usage_count_attach(struct jitscope_usage_count *count, pid_t pid) {
    struct jitscope_thread_ids all = jitscope_procfs_processes();
    for (size_t i = 0; i < all.list.count; i++) {
        struct jitscope_thread_stat stat;
        if (jitscope_procfs_stat(all.list.items[i], all.list.items[i], &stat) && stat.parent == pid)
            JITSCOPE_MUST_APPEND(&count->strangers.list, all.list.items[i]);
    }
    free(all.list.items);
    struct jitscope_counted_process process = {.pid = pid};
    read_process(&process);
    process.before = process.latest;
    process.latest = (struct jitscope_usage){0};
    append(count, process);
}

static uint64_t nanoseconds(struct timeval time) {
    return (uint64_t)time.tv_sec * JITSCOPE_SECOND + (uint64_t)time.tv_usec * JITSCOPE_MICROSECOND;
}

void jitscope_usage_count_reap(struct jitscope_usage_count *count, pid_t pid, const struct rusage *usage) {
    struct jitscope_counted_process *process = find(count, pid);
    if (!process)
        return;
    process->latest = (struct jitscope_usage){nanoseconds(usage->ru_utime), nanoseconds(usage->ru_stime)};
    process->is_final = true;
}

static bool has_lost_a_stranger(struct jitscope_usage_count *count) {
    size_t kept = 0, before = count->strangers.list.count;
    struct jitscope_thread_stat stat;
    for (size_t i = 0; i < before; i++)
        if (jitscope_procfs_process_stat(count->strangers.list.items[i], &stat))
            count->strangers.list.items[kept++] = count->strangers.list.items[i];
    count->strangers.list.count = kept;
    return kept < before;
}

static void drop_the_gone(struct jitscope_usage_count *count) {
    size_t all = count->processes.count;
    for (size_t i = 0; i < all; i++) {
        const struct jitscope_counted_process *process = &count->processes.items[i];
        if (process->is_gone && !find(count, process->parent))
            jitscope_usage_add(&count->departed, process->latest);
    }
    jitscope_table_free(&count->indexes);
    count->processes.count = 0;
    for (size_t i = 0; i < all; i++)
        if (!count->processes.items[i].is_gone)
            append(count, count->processes.items[i]);
}

/* Takes `excess` out of the first process's time, in proportion to what was gained. */
static void leave_out(struct jitscope_usage_count *count, struct jitscope_usage *gain, uint64_t excess) {
    uint64_t sum = jitscope_usage_sum(*gain);
    if (sum == 0 || count->processes.count == 0)
        return;
    double share = (double)JITSCOPE_MIN(excess, sum) / (double)sum;
    struct jitscope_usage part = {(uint64_t)((double)gain->user * share),
                                  (uint64_t)((double)gain->system * share)};
    jitscope_usage_add(&count->processes.items[0].before, part);
    count->processes.items[0].latest = jitscope_usage_since(count->processes.items[0].latest, part);
    *gain = jitscope_usage_since(*gain, part);
}

struct jitscope_usage jitscope_usage_count_update(struct jitscope_usage_count *count, uint64_t sampled) {
    /* A child that is reaped meanwhile is missed until the next time, but never counted twice. */
    for (size_t i = 0; i < count->processes.count; i++) {
        struct jitscope_counted_process *process = &count->processes.items[i];
        process->is_gone = !process->is_final && !read_process(process);
    }
    drop_the_gone(count);
    struct jitscope_usage sum = count->departed;
    for (size_t i = 0; i < count->processes.count; i++)
        jitscope_usage_add(&sum, count->processes.items[i].latest);

    /* The kernel's split is an estimate, so one part may shrink while the other grows. */
    struct jitscope_usage gain = jitscope_usage_since(sum, count->total);
    struct jitscope_usage shrunk = jitscope_usage_since(count->total, sum);
    gain = jitscope_usage_since(gain, (struct jitscope_usage){shrunk.system, shrunk.user});
    uint64_t total = jitscope_usage_sum(count->total) + jitscope_usage_sum(gain);
    if (has_lost_a_stranger(count) && total > sampled)
        leave_out(count, &gain, total - sampled);
    jitscope_usage_add(&count->total, gain);
    return gain;
}
