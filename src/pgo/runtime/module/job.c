#include "pgo/runtime/module/job.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "pgo/runtime/kernel.h"

/* MemorySanitizer checks what libc is given, but has not seen this code write it. */
__attribute__((weak)) void __msan_scoped_disable_interceptor_checks(void),
    __msan_scoped_enable_interceptor_checks(void);

/* Process-wide, because LLVM's calls pass no context. */
static bool has_warned, has_failed;

/* Scripts search logs for compiler-rt's words: these, and "Failed to write file". */
static void complain_once(bool *has_complained, const char *level, const struct jitscope_error *error) {
    if (!*has_complained)
        fprintf(stderr, "jitscope-rt: LLVM Profile %s: %s\n", level, error->message);
    *has_complained = true;
}

/* Word for word compiler-rt's line, since test suites compare what their programs print. */
void jitscope_job_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("LLVM Profile Note: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

bool jitscope_job_is_verbose(void) {
    return getenv("LLVM_PROFILE_VERBOSE");
}

int jitscope_job_check(struct jitscope_job *job, const char *path, int result) {
    if (result >= 0)
        return result;
    return jitscope_error_set(&job->error, result, "Failed to write file %s: %s", path,
                              result == -EBADMSG ? "it is damaged or another program's; move it away"
                                                 : strerror(-result));
}

static int work_and_complain(int (*work)(struct jitscope_job *)) {
    struct jitscope_job job = {0};
    int result =
        jitscope_sections_find(&job.sections)
            ? work(&job)
            : jitscope_error_set(&job.error, -ENOTSUP,
                                 "Runtime and instrumentation version mismatch: build all of a program or "
                                 "library with one release of LLVM, from 14 to 23");
    if (result < 0)
        complain_once(&has_failed, "Error", &job.error);
    else if (result > 0)
        complain_once(&has_warned, "Warning", &job.error);
    free(job.path);
    return result < 0 ? -1 : 0;
}

/* Signals wait, since a handler that dumps would wait for our own lock. */
int jitscope_job_run(int (*work)(struct jitscope_job *)) {
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (__msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
    struct jitscope_shield shield;
    jitscope_shield_raise(&shield, true);
    int result = work_and_complain(work);
    jitscope_shield_lower(&shield);
    if (__msan_scoped_enable_interceptor_checks)
        __msan_scoped_enable_interceptor_checks();
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return result;
}

/* The shield holds back any other signal that a parent's death sends. */
int jitscope_job_run_despite_parent(int (*work)(struct jitscope_job *)) {
    int signal = 0;
    bool suspended =
        prctl(PR_GET_PDEATHSIG, &signal) == 0 && signal == SIGKILL && prctl(PR_SET_PDEATHSIG, 0L) == 0;
    int result = jitscope_job_run(work);
    if (suspended)
        prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
    return result;
}
