/* Adding the counts of one source file to its .gcda file. */
#include <stdlib.h>

#include "base/file.h"
#include "format/pgo/gcda.h"
#include "pgo/runtime/gcov/interface.h"
#include "pgo/runtime/kernel.h"
#include "pgo/runtime/module/interface.h"
#include "pgo/runtime/module/job.h"
#include "pgo/runtime/rewrite.h"

/* The compiler's calls pass no context, and any thread may call __gcov_dump. */
static __thread struct {
    const char *path;
    struct jitscope_gcda contents;
} current;

/* Process-wide, because a process is one run however often it writes. Its files always come in one order. */
static const char *first_path;
static bool has_come_round;

void llvm_gcda_start_file(const char *path, uint32_t version, uint32_t stamp) {
    const char *first = NULL;
    if (!__atomic_compare_exchange_n(&first_path, &first, path, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED) &&
        first == path)
        __atomic_store_n(&has_come_round, true, __ATOMIC_RELAXED);
    current.path = path;
    current.contents = (struct jitscope_gcda){0};
    jitscope_gcda_start(&current.contents, version, stamp);
}

void llvm_gcda_emit_function(uint32_t id, uint32_t checksum, uint32_t graph_checksum) {
    jitscope_gcda_add_function(&current.contents, id, checksum, graph_checksum);
}

void llvm_gcda_emit_arcs(uint32_t count, const uint64_t *counts) {
    jitscope_gcda_add_arcs(&current.contents, counts, count);
}

void llvm_gcda_summary_info(void) {
    jitscope_gcda_add_summary(&current.contents);
}

/* GCOV_PREFIX takes the place of the first GCOV_PREFIX_STRIP folders. The result is to be freed. */
static char *relocate(const char *path) {
    enum { DECIMAL = 10 };
    const char *prefix = getenv("GCOV_PREFIX"), *strip = getenv("GCOV_PREFIX_STRIP");
    if (!prefix || !*prefix)
        return strdup(path);
    for (long levels = strip ? strtol(strip, NULL, DECIMAL) : 0; levels > 0 && *path && strchr(path + 1, '/');
         levels--)
        path = strchr(path + 1, '/');
    char *relocated;
    return asprintf(&relocated, "%s/%s", prefix, path + (*path == '/')) < 0 ? NULL : relocated;
}

/* A file of the same layout is written over, which leaves it well formed whenever the process dies. */
static int add_in_turn(struct jitscope_job *job, const struct jitscope_turn *turn) {
    struct jitscope_buffer old = {0}, *bytes = &current.contents.bytes;
    int result = turn->status.st_size ? jitscope_file_read_all(turn->fd, &old) : 0;
    bool is_stale = result == 0 && old.size &&
                    !jitscope_gcda_merge(&current.contents, old.data, old.size,
                                         !__atomic_load_n(&has_come_round, __ATOMIC_RELAXED));
    if (result == 0)
        result = old.size && !is_stale
                     ? jitscope_turn_write_at(turn, 0, bytes->data, bytes->size)
                     : jitscope_file_rewrite(turn, job->path, jitscope_contents_of_buffer, bytes);
    jitscope_buffer_free(&old);
    if (result == 0 && is_stale)
        return jitscope_error_set(&job->error, JITSCOPE_JOB_WARNING,
                                  "%s was damaged or of another build, so its counts start anew", job->path);
    return jitscope_job_check(job, job->path, result);
}

static int add_to_file(struct jitscope_job *job) {
    if (current.contents.bytes.failed || !(job->path = relocate(current.path)))
        return jitscope_job_check(job, current.path, -ENOMEM);
    struct jitscope_turn turn;
    int result = jitscope_turn_begin(job->path, O_RDWR | O_CREAT, &turn);
    if (result == -ENOENT) {
        __llvm_profile_recursive_mkdir(job->path);
        result = jitscope_turn_begin(job->path, O_RDWR | O_CREAT, &turn);
    }
    if (result < 0)
        return jitscope_job_check(job, job->path, result);
    result = add_in_turn(job, &turn);
    jitscope_turn_end(&turn);
    return result;
}

void llvm_gcda_end_file(void) {
    jitscope_gcda_finish(&current.contents);
    jitscope_job_run(add_to_file);
    jitscope_buffer_free(&current.contents.bytes);
}
