/* Where a module's profile goes, from its start to exit or dlclose. */
#include "pgo/runtime/module/lifetime.h"

#include <pthread.h>
#include <stdlib.h>

#include "pgo/runtime/kernel.h"
#include "pgo/runtime/module/continuous.h"
#include "pgo/runtime/module/counts/switches.h"
#include "pgo/runtime/module/counts/threaded.h"
#include "pgo/runtime/module/empty.h"
#include "pgo/runtime/module/file_name.h"
#include "pgo/runtime/module/interface.h"
#include "pgo/runtime/module/job.h"
#include "pgo/runtime/module/pool.h"

#define STREAM_NAME "object of the program"

/* Shared with compiler-rt: only the first module of the first process empties the file. The others add to it.
 */
#define STARTED_VARIABLE "__LLVM_PROFILE_RT_INIT_ONCE"

JITSCOPE_IF_DEFINED const char __llvm_profile_filename[];

/* Process-wide, because LLVM's calls pass no context. */
static struct {
    const char *asked_pattern; /* while it is being taken up */
    struct jitscope_file_name name;
    bool name_is_programs;
    char *placeholder; /* the file that was made at the start */
    FILE *stream;      /* in place of the name */
    bool stream_merges;
    bool writes_at_exit;
    struct jitscope_live_file live_file;
    char *pool; /* the %m file that the live file is to be merged into */
} module;

static struct jitscope_module_switches *const switches = &jitscope_module_switches;

static int expand_name(const struct jitscope_sections *sections, pid_t pid, bool unshared, char **path_out) {
    struct jitscope_file_name name = module.name;
    name.pid = pid;
    return name.pattern ? jitscope_file_name_expand(&name, sections, unshared, path_out) : -ENOMEM;
}

static int find_path(struct jitscope_job *job, pid_t pid, bool unshared) {
    free(job->path);
    job->path = NULL;
    return jitscope_job_check(job, "of the profile", expand_name(&job->sections, pid, unshared, &job->path));
}

static bool merges(const struct jitscope_job *job) {
    return module.name.pool_size && jitscope_raw_image_can_be_added(&job->sections.image);
}

/* ---- Starting ---- */

/* Absolute if that leads there too, because the program may change its folder before it exits. */
static int remember_pool(struct jitscope_job *job) {
    char *folder = job->path[0] == '/' ? NULL : get_current_dir_name();
    int length = folder && access(folder, X_OK) == 0 ? asprintf(&module.pool, "%s/%s", folder, job->path)
                                                     : asprintf(&module.pool, "%s", job->path);
    free(folder);
    if (length >= 0)
        return find_path(job, getpid(), true);
    module.pool = NULL;
    return jitscope_job_check(job, job->path, -ENOMEM);
}

static void keep_counts(void) {
    switches->counts_must_stay = true;
}

static int start_continuous(struct jitscope_job *job) {
    const struct jitscope_raw_image *image = &job->sections.image;
    if (!jitscope_continuous_is_possible(image))
        return jitscope_error_set(
            &job->error, -ENOTSUP,
            "%%c needs code built with -fprofile-continuous or -mllvm -runtime-counter-relocation; "
            "%s will be written at exit instead",
            job->path);
    /* Call targets differ between processes, so those with value sites count apart and merge when they end.
     */
    bool shares = merges(job) && !jitscope_raw_image_count_sites(image);
    int result = merges(job) && !shares ? remember_pool(job) : 0;
    if (result < 0)
        return result;
    result = shares ? jitscope_continuous_share(image, job->path)
                    : jitscope_continuous_start(image, job->path, &jitscope_module_store, &module.live_file);
    switches->continuous = result == 0;
    switches->counts_must_stay =
        switches->continuous && (shares || pthread_atfork(keep_counts, NULL, NULL) != 0);
    /* A device such as /dev/null cannot be mapped, but can be written at exit. */
    return result == -ENODEV ? 0 : jitscope_job_check(job, job->path, result);
}

/* The file is made now, while the process may: by its exit it can have given up its rights. The program may
 * yet choose another name, so a failure is reported only when there is something to write. */
static void make_empty_file(const char *path) {
    bool is_new = access(path, F_OK) < 0;
    if (jitscope_shared_file_empty(path) == 0 && is_new && !module.placeholder)
        module.placeholder = strdup(path);
}

static int start_file(struct jitscope_job *job) {
    bool is_first = !getenv(STARTED_VARIABLE);
    if (is_first)
        setenv(STARTED_VARIABLE, STARTED_VARIABLE, true);
    bool maps = module.name.continuous && job->sections.image.counters.size;
    int result = is_first || maps ? find_path(job, getpid(), false) : 0;
    if (result < 0 || !(is_first || maps))
        return result;
    /* Programs put files of their own in the profile's folder. */
    __llvm_profile_recursive_mkdir(job->path);
    if (is_first && !module.name.pool_size)
        make_empty_file(job->path);
    return maps ? start_continuous(job) : 0;
}

static int take_up_pattern(struct jitscope_job *job) {
    const char *asked = module.asked_pattern;
    bool continuous = switches->wants_continuous || jitscope_file_pattern_read(asked).continuous;
    bool is_usable = jitscope_file_pattern_check(asked, &job->sections, &job->error);
    int result = jitscope_job_check(
        job, asked,
        jitscope_file_name_set(&module.name, is_usable ? asked : JITSCOPE_DEFAULT_PROFILE_NAME, continuous));
    if (result == 0 && jitscope_job_is_verbose())
        jitscope_job_note("Set profile file path to \"%s\".", module.name.pattern);
    if (result == 0)
        result = start_file(job);
    return result < 0 || is_usable ? result : JITSCOPE_JOB_WARNING;
}

static void set_pattern(const char *pattern) {
    if (switches->continuous)
        return;
    module.asked_pattern = pattern && *pattern ? pattern : JITSCOPE_DEFAULT_PROFILE_NAME;
    jitscope_job_run(take_up_pattern);
}

void __llvm_profile_set_filename(const char *pattern) {
    module.name_is_programs = true;
    set_pattern(pattern);
}

static const char *pattern_from_outside(void) {
    const char *from_environment = getenv("LLVM_PROFILE_FILE");
    if (from_environment && *from_environment)
        return from_environment;
    return JITSCOPE_IS_DEFINED(__llvm_profile_filename) ? __llvm_profile_filename : "";
}

bool jitscope_module_is_to_be_continuous(void) {
    return jitscope_file_pattern_read(pattern_from_outside()).continuous;
}

void __llvm_profile_initialize_file(void) {
    if (!module.name_is_programs)
        set_pattern(pattern_from_outside());
}

/* For a call from a constructor, or from a program that has no static initialisers. */
static void ensure_name(void) {
    if (!module.name.pattern)
        __llvm_profile_initialize_file();
}

/* The counts so far are in the module's own file if it has one, and must not be added again. */
static int count_in_stream(struct jitscope_job *job) {
    const struct jitscope_raw_image *image = &job->sections.image;
    if (!image->counters.size || !jitscope_continuous_is_possible(image) ||
        jitscope_raw_image_count_sites(image) || !jitscope_raw_image_can_be_added(image))
        return switches->continuous ? jitscope_error_set(&job->error, -ENOTSUP,
                                                         "only plain counters can move to a file object in "
                                                         "continuous mode; the run stays in its first file")
                                    : 0;
    int result = jitscope_continuous_share_open(image, module.stream, !switches->continuous);
    if (result == 0)
        switches->continuous = switches->counts_must_stay = true;
    return jitscope_job_check(job, STREAM_NAME, result);
}

static int refuse_stream(struct jitscope_job *job) {
    return jitscope_error_set(
        &job->error, JITSCOPE_JOB_WARNING,
        "__llvm_profile_set_file_object(fd=%d) not supported in continuous sync mode when "
        "merging is disabled; the run stays in its first file",
        fileno(module.stream));
}

int __llvm_profile_set_file_object(FILE *file, int merge) {
    module.stream = file;
    module.stream_merges = merge;
    if (file && merge && (module.name.continuous || switches->wants_continuous))
        return jitscope_job_run(count_in_stream) < 0;
    if (file && switches->continuous)
        jitscope_job_run(refuse_stream);
    return switches->continuous;
}

/* ---- Writing ---- */

static int check_values(struct jitscope_job *job) {
    int status = JITSCOPE_LOAD(jitscope_module_store.status);
    return status < 0 ? jitscope_error_set(
                            &job->error, status,
                            "the profile lacks some call targets and sizes, for which there was no room: %s",
                            strerror(-status))
                      : 0;
}

static int write_to_stream(struct jitscope_job *job, struct jitscope_sum *sum) {
    struct jitscope_byte_stream stream = jitscope_byte_stream_to_file(module.stream);
    bool merge = module.stream_merges && jitscope_raw_image_can_be_added(&sum->image);
    int result = merge ? jitscope_pool_merge_open(sum, module.stream) : jitscope_sum_write(sum, &stream);
    if (result == 0 && fflush(module.stream) != 0)
        result = -errno;
    return jitscope_job_check(job, STREAM_NAME, result);
}

static int add_to_file(const struct jitscope_job *job, struct jitscope_sum *sum) {
    return merges(job) ? jitscope_pool_merge(sum, job->path) : jitscope_pool_append(sum, job->path);
}

static int write_to_path(struct jitscope_job *job, struct jitscope_sum *sum, pid_t pid) {
    int result = find_path(job, pid, false);
    if (result < 0)
        return result;
    if ((result = add_to_file(job, sum)) == -ENOENT) {
        __llvm_profile_recursive_mkdir(job->path);
        result = add_to_file(job, sum);
    }
    if (result == JITSCOPE_POOL_APPENDED)
        return jitscope_error_set(&job->error, JITSCOPE_JOB_WARNING,
                                  "%s cannot be locked, so it grows with each run", job->path);
    /* A forked child that may make no file can still add to the one that its parent made. */
    if (result == -EACCES && pid != module.name.pid && !merges(job))
        return write_to_path(job, sum, module.name.pid);
    return jitscope_job_check(job, job->path, result);
}

static int write_profile(struct jitscope_job *job) {
    if (switches->dumped) {
        jitscope_job_note("Profile data not written to file: already written.");
        return 0;
    }
    if (!job->sections.image.counters.size && !jitscope_empty_profile_find_version(&job->sections))
        return 0;
    struct jitscope_sum sum;
    jitscope_sum_start(&job->sections.image, &jitscope_module_store, &sum);
    int result = module.stream ? write_to_stream(job, &sum) : write_to_path(job, &sum, getpid());
    jitscope_sum_free(&sum);
    int values = result < 0 ? 0 : check_values(job);
    return values < 0 ? values : result;
}

int __llvm_profile_write_file(void) {
    ensure_name();
    switches->counts_must_stay = switches->continuous;
    return switches->continuous ? 0 : jitscope_job_run_despite_parent(write_profile);
}

int __llvm_profile_dump(void) {
    int result = __llvm_profile_write_file();
    switches->dumped = true;
    return result;
}

/* ---- Finishing ---- */

static int finish_continuous(struct jitscope_job *job) {
    JITSCOPE_STORE(jitscope_module_store.file, NULL);
    int result = jitscope_continuous_finish(&job->sections.image, &module.live_file, module.pool);
    /* Without value sites, the module's part of the file was standard all along. */
    if (result == 0 || !jitscope_raw_image_count_sites(&job->sections.image))
        return check_values(job);
    if (result == -EBADMSG && module.pool)
        return jitscope_job_check(job, module.pool, result);
    int values = check_values(job);
    return values < 0 ? values
                      : jitscope_error_set(&job->error, JITSCOPE_JOB_WARNING,
                                           "%s has the run, but stays a live profile, which only `jitscope "
                                           "profdata` reads: %s",
                                           module.live_file.path, strerror(-result));
}

/* After the program's destructors, whose priorities start at 101, since those count in the file too. */
static void leave_live_file(void) {
    if (module.live_file.presence)
        jitscope_job_run_despite_parent(finish_continuous);
}

__attribute__((section(".fini_array.00100"), used)) static void (*last_destructor)(void) = leave_live_file;

static int remove_placeholder(struct jitscope_job *job) {
    (void)job;
    jitscope_shared_file_remove_if_empty(module.placeholder);
    return 0;
}

static void finish(void) {
    if (!switches->continuous)
        __llvm_profile_write_file();
    if (module.placeholder && (module.name_is_programs || module.stream))
        jitscope_job_run(remove_placeholder);
}

int __llvm_profile_register_write_file_atexit(void) {
    if (!module.writes_at_exit)
        module.writes_at_exit = atexit(finish) == 0;
    return !module.writes_at_exit;
}

void __llvm_profile_initialize(void) {
    __llvm_profile_initialize_file();
    __llvm_profile_register_write_file_atexit();
}

/* A new string, as with compiler-rt; "" if there is no name. */
const char *__llvm_profile_get_filename(void) {
    ensure_name();
    struct jitscope_sections sections;
    jitscope_sections_find(&sections);
    char *path;
    return expand_name(&sections, getpid(), false, &path) < 0 ? "" : path;
}
