/* Where a module's profile goes, from its first constructor to exit or dlclose. */
#include <limits.h>
#include <stdlib.h>

#include "runtime/file_stream.h"
#include "runtime/kernel.h"
#include "runtime/module/continuous.h"
#include "runtime/module/counting.h"
#include "runtime/module/file_name.h"
#include "runtime/module/interface.h"
#include "runtime/module/sum.h"

#define DEFAULT_PATTERN "default.profraw"

/* Shared with compiler-rt: only the first module of the first process empties the file. The others add to it.
 */
#define STARTED_VARIABLE "__LLVM_PROFILE_RT_INIT_ONCE"

JITSCOPE_IF_DEFINED const char __llvm_profile_filename[];

/* MemorySanitizer checks what libc is given, but has not seen this code write it. */
__attribute__((weak)) void __msan_scoped_disable_interceptor_checks(void),
    __msan_scoped_enable_interceptor_checks(void);

int __llvm_profile_runtime;

/* Process-wide, because LLVM's calls pass no context. */
static struct {
    char *pattern; /* NULL for the default */
    bool pattern_is_programs;
    FILE *stream; /* in place of the pattern */
    bool stream_merges;
    unsigned folder_mode;
    bool dumped;
    bool writes_at_exit;
    bool has_complained;
    bool continuous;
    struct jitscope_live_file live_file;
    char *pool; /* the %m file that the live file is to be merged into */
} module = {.folder_mode = S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH};

/* One piece of work on the file. Signals wait, since a handler that dumps would wait for our own lock. */
struct job {
    struct jitscope_sections sections;
    struct jitscope_file_pattern pattern;
    struct jitscope_error error;
    char *path;
};

static const char *current_pattern(void) {
    return module.pattern ? module.pattern : DEFAULT_PATTERN;
}

static int cannot_write(struct job *job, const char *path, int result) {
    if (result == -EBADMSG)
        return jitscope_error_set(&job->error, result,
                                  "cannot merge into %s: it is damaged or another program's; move it away",
                                  path);
    return result < 0
               ? jitscope_error_set(&job->error, result, "cannot write %s: %s", path, strerror(-result))
               : 0;
}

static int find_path(struct job *job, bool unshared) {
    int result =
        jitscope_file_pattern_expand(current_pattern(), &job->sections, unshared, &job->error, &job->path);
    if (result == 0)
        jitscope_file_make_parents(job->path, __llvm_profile_get_dir_mode());
    return result;
}

static bool merges(const struct job *job) {
    return job->pattern.pool_size && jitscope_image_can_be_added(&job->sections.image);
}

static int run_job(int (*work)(struct job *)) {
    int saved_errno = errno, result = 0;
    struct jitscope_shield shield;
    if (__msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
    jitscope_shield_raise(&shield, true);
    struct job job = {.pattern = jitscope_file_pattern_read(current_pattern())};
    if (!jitscope_sections_find(&job.sections))
        result = jitscope_error_set(&job.error, -ENOTSUP,
                                    "cannot write a profile: build all of a program or library with one "
                                    "release of LLVM, from 14 to 23");
    else if (job.sections.image.counters.size)
        result = work(&job);
    if (result < 0 && !module.has_complained) {
        module.has_complained = true;
        fprintf(stderr, "jitscope-rt: %s\n", job.error.message);
    }
    free(job.path);
    jitscope_shield_lower(&shield);
    if (__msan_scoped_enable_interceptor_checks)
        __msan_scoped_enable_interceptor_checks();
    errno = saved_errno;
    return result < 0 ? -1 : 0;
}

/* ---- Starting ---- */

/* Absolute, because the program may change its folder before it exits. */
static int remember_pool(struct job *job) {
    char *folder = job->path[0] == '/' ? NULL : get_current_dir_name();
    int length =
        folder ? asprintf(&module.pool, "%s/%s", folder, job->path) : asprintf(&module.pool, "%s", job->path);
    free(folder);
    if (length < 0) {
        module.pool = NULL;
        return cannot_write(job, job->path, -ENOMEM);
    }
    free(job->path);
    job->path = NULL;
    return find_path(job, true);
}

static int start_continuous(struct job *job) {
    const struct jitscope_image *image = &job->sections.image;
    if (!&__llvm_profile_counter_bias || (image->bitmap.size && !&__llvm_profile_bitmap_bias))
        return jitscope_error_set(
            &job->error, -ENOTSUP,
            "%%c needs code built with -fprofile-continuous or -mllvm -runtime-counter-relocation; "
            "%s will be written at exit instead",
            job->path);
    /* Call targets differ between processes, so those with value sites count apart and merge when they end.
     */
    bool shares = merges(job) && !jitscope_image_has_sites(image);
    int result = merges(job) && !shares ? remember_pool(job) : 0;
    if (result < 0)
        return result;
    result = shares ? jitscope_continuous_share(image, job->path)
                    : jitscope_continuous_start(image, job->path, &jitscope_module_store, &module.live_file);
    module.continuous = result == 0;
    /* A device such as /dev/null cannot be mapped, but can be written at exit. */
    return result == -ENODEV ? 0 : cannot_write(job, job->path, result);
}

static int start_file(struct job *job) {
    bool is_first = !getenv(STARTED_VARIABLE);
    if (is_first)
        setenv(STARTED_VARIABLE, STARTED_VARIABLE, true);
    bool empties = is_first && !job->pattern.pool_size;
    if (!empties && !job->pattern.continuous)
        return 0;
    /* The program may yet choose another name, so a failure is reported only when there is something to
     * write. */
    int result = find_path(job, false);
    if (result == 0 && empties)
        jitscope_shared_file_empty(job->path);
    if (!job->pattern.continuous)
        return 0;
    return result < 0 ? result : start_continuous(job);
}

static int lack_memory(struct job *job) {
    return cannot_write(job, "a profile under the name given", -ENOMEM);
}

static void set_pattern(const char *pattern) {
    if (module.continuous)
        return;
    char *copy = pattern && *pattern ? strdup(pattern) : NULL;
    free(module.pattern);
    module.pattern = copy;
    /* Under the default name, the profile could end up in a file that the user did not mean. */
    bool failed = pattern && *pattern && !copy;
    module.dumped |= failed;
    run_job(failed ? lack_memory : start_file);
}

void __llvm_profile_set_filename(const char *pattern) {
    module.pattern_is_programs = true;
    set_pattern(pattern);
}

/* Early, so that in continuous mode the other constructors already count in the file. */
__attribute__((constructor(101))) void __llvm_profile_initialize_file(void) {
    const char *from_environment = getenv("LLVM_PROFILE_FILE");
    if (!module.pattern_is_programs)
        set_pattern(from_environment && *from_environment ? from_environment : __llvm_profile_filename);
}

int __llvm_profile_set_file_object(FILE *file, int merge) {
    if (module.continuous)
        return 1;
    module.stream = file;
    module.stream_merges = merge;
    return 0;
}

/* ---- Writing ---- */

static int check_values(struct job *job) {
    int status = JITSCOPE_LOAD(jitscope_module_store.status);
    return status < 0 ? jitscope_error_set(
                            &job->error, status,
                            "the profile lacks some call targets and sizes, for which there was no room: %s",
                            strerror(-status))
                      : 0;
}

static int write_to_stream(struct job *job, struct jitscope_sum *sum) {
    struct jitscope_stream stream = jitscope_stream_to_file(module.stream);
    bool merge = module.stream_merges && jitscope_image_can_be_added(&sum->image);
    int result = merge ? jitscope_sum_merge_into_open(sum, module.stream) : jitscope_sum_write(sum, &stream);
    if (result == 0 && fflush(module.stream) != 0)
        result = -errno;
    return cannot_write(job, "the program's file object", result);
}

static int write_to_path(struct job *job, struct jitscope_sum *sum) {
    int result = find_path(job, false);
    if (result < 0)
        return result;
    return cannot_write(job, job->path,
                        merges(job) ? jitscope_sum_merge_into(sum, job->path, jitscope_sum_write, sum)
                                    : jitscope_sum_append_to(sum, job->path));
}

static int write_profile(struct job *job) {
    struct jitscope_sum sum;
    jitscope_sum_start(&job->sections.image, &jitscope_module_store, &sum);
    int result = module.stream ? write_to_stream(job, &sum) : write_to_path(job, &sum);
    jitscope_sum_free(&sum);
    return result < 0 ? result : check_values(job);
}

int __llvm_profile_write_file(void) {
    return module.continuous || module.dumped ? 0 : run_job(write_profile);
}

int __llvm_profile_dump(void) {
    int result = __llvm_profile_write_file();
    module.dumped = true;
    return result;
}

void __llvm_profile_set_dumped(void) {
    module.dumped = true;
}

void __llvm_profile_reset_counters(void) {
    struct jitscope_sections sections;
    jitscope_sections_find(&sections);
    jitscope_counts_clear(&sections.image, (uint8_t *)sections.image.counters.data,
                          (uint8_t *)sections.image.bitmap.data);
    jitscope_cell_store_reset_values(&jitscope_module_store);
    module.dumped = false;
}

static int finish_continuous(struct job *job) {
    JITSCOPE_STORE(jitscope_module_store.file, NULL);
    int result = jitscope_continuous_finish(&job->sections.image, &module.live_file, module.pool);
    return result < 0 ? cannot_write(job, module.pool ? module.pool : module.live_file.path, result)
                      : check_values(job);
}

static void finish(void) {
    if (!module.continuous)
        __llvm_profile_write_file();
    else if (module.live_file.presence)
        run_job(finish_continuous);
}

int __llvm_profile_register_write_file_atexit(void) {
    if (!module.writes_at_exit)
        module.writes_at_exit = atexit(finish) == 0;
    return !module.writes_at_exit;
}

/* Where compiler-rt registers, so that the same destructors are counted. */
__attribute__((constructor)) static void register_finish(void) {
    __llvm_profile_register_write_file_atexit();
}

void __llvm_profile_initialize(void) {
    __llvm_profile_initialize_file();
    register_finish();
}

/* ---- Settings ---- */

/* A new string, as with compiler-rt; "" if there is no name. */
const char *__llvm_profile_get_filename(void) {
    struct jitscope_sections sections;
    jitscope_sections_find(&sections);
    char *path;
    return jitscope_file_pattern_expand(current_pattern(), &sections, false, NULL, &path) < 0 ? "" : path;
}

/* The folder, with its last slash. The result lasts until the next call. */
const char *__llvm_profile_get_path_prefix(void) {
    static char prefix[PATH_MAX];
    const char *path = __llvm_profile_get_filename(), *slash = strrchr(path, '/');
    snprintf(prefix, sizeof prefix, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);
    if (*path)
        free((char *)path);
    return prefix;
}

int __llvm_profile_is_continuous_mode_enabled(void) {
    return module.continuous;
}

/* Weak, because gcov's part of compiler-rt, which a program may link as well, brings its own. */
__attribute__((weak)) void __llvm_profile_set_dir_mode(unsigned mode) {
    module.folder_mode = mode;
}

__attribute__((weak)) unsigned __llvm_profile_get_dir_mode(void) {
    return module.folder_mode;
}
