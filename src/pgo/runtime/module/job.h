/* One piece of work on a module's profile file, done so that the program notices nothing but a message. */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_JOB_H
#define JITSCOPE_PGO_RUNTIME_MODULE_JOB_H

#include "base/error.h"
#include "pgo/runtime/module/counts/sections.h"

struct jitscope_job {
    struct jitscope_sections sections;
    struct jitscope_error error;
    char *path; /* freed when the job ends */
};

/* A result above 0 says that the job's message is only a warning: the run is kept. */
enum { JITSCOPE_JOB_WARNING = 1 };

/* Prints a module's first warning and first error. Keeps errno. Returns 0, or -1 if the work failed. */
int jitscope_job_run(int (*work)(struct jitscope_job *));

/* Likewise, for writing: as with compiler-rt, PR_SET_PDEATHSIG does not kill the process meanwhile. */
int jitscope_job_run_despite_parent(int (*work)(struct jitscope_job *));

/* Gives a negative errno its message. Returns `result`. */
int jitscope_job_check(struct jitscope_job *job, const char *path, int result);

/* These are for a job's work. A note tells of something that is no failure. */
__attribute__((format(printf, 1, 2))) void jitscope_job_note(const char *format, ...);
bool jitscope_job_is_verbose(void);

#endif
