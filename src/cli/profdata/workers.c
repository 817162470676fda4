#include "cli/profdata/workers.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/must.h"
#include "cli/profdata/loading.h"
#include "cli/profdata/progress.h"

/* Beyond this many, threads only wait for memory, and each holds its own counters. */
enum { MOST_DEFAULT_THREADS = 16, MOST_THREADS = 256, FILES_PER_DEFAULT_THREAD = 2 };

struct job {
    struct jitscope_profile *profile;
    const struct jitscope_input_list *list;
    struct jitscope_skipping *skipping;
    char **postponed; /* for each file that lacked its map, the message; the map may be a later input */
    atomic_size_t next;
};

static void *work(void *context) {
    struct job *job = context;
    for (size_t index; !job->skipping->stopped && (index = job->next++) < job->list->files.count;) {
        const struct jitscope_weighted_path *file = &job->list->files.items[index];
        int result = jitscope_loader_add(job->profile, file->path, file->weight);
        if (result == -ESRCH)
            job->postponed[index] = jitscope_must_format("%s", jitscope_loader_last_error());
        else if (result < 0)
            jitscope_skipping_reject(job->skipping, file, result, jitscope_loader_last_error());
        jitscope_progress_step();
    }
    return NULL;
}

static void retry(struct job *job, const struct jitscope_weighted_path *file, const char *message) {
    struct stat status;
    int result = -ESRCH;
    /* A pipe cannot be read again. */
    if (job->profile->maps.list.count && stat(file->path, &status) == 0 && S_ISREG(status.st_mode)) {
        result = jitscope_loader_add(job->profile, file->path, file->weight);
        message = jitscope_loader_last_error();
    }
    if (result < 0)
        jitscope_skipping_reject(job->skipping, file, result, message);
}

static size_t choose_threads(size_t wanted, size_t file_count) {
    if (wanted)
        return JITSCOPE_MIN(JITSCOPE_MIN(wanted, MOST_THREADS), file_count);
    cpu_set_t cpus;
    size_t usable = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : MOST_DEFAULT_THREADS;
    return JITSCOPE_MIN(JITSCOPE_MIN(usable, MOST_DEFAULT_THREADS), file_count / FILES_PER_DEFAULT_THREAD);
}

int jitscope_workers_add(struct jitscope_profile *profile, const struct jitscope_input_list *list,
                         size_t threads, struct jitscope_skipping *skipping) {
    size_t count = list->files.count, started = 0;
    struct job job = {profile, list, skipping,
                      .postponed = jitscope_must_allocate(count, sizeof *job.postponed)};
    pthread_t helpers[MOST_THREADS];
    profile->indexed_layouts.is_eager = count > 2;
    threads = choose_threads(threads, count);
    jitscope_progress_start(count);
    while (started + 1 < threads && pthread_create(&helpers[started], NULL, work, &job) == 0)
        started++;
    work(&job);
    while (started)
        pthread_join(helpers[--started], NULL);
    for (size_t i = 0; i < count; i++) {
        if (job.postponed[i] && !skipping->stopped)
            retry(&job, &list->files.items[i], job.postponed[i]);
        free(job.postponed[i]);
    }
    free(job.postponed);
    jitscope_progress_clear();
    return jitscope_skipping_conclude(skipping);
}
