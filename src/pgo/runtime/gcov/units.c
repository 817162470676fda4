/* The source files of a process that were compiled for gcov, and when their counts are written. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "pgo/runtime/gcov/interface.h"
#include "pgo/runtime/module/job.h"

#define EXPORTED __attribute__((visibility("default")))

/* GCC's libgcov has these names too, and a link may take both. */
#define SHARED_NAME __attribute__((weak))

struct gcov_unit {
    const void *module;
    jitscope_gcov_fn *function;
    struct gcov_unit *next;
};

struct gcov_units {
    struct gcov_unit *first, *last;
};

/* Process-wide, so that __gcov_dump reaches every library. The names and the layout are compiler-rt's, since
 * some of those libraries may have that runtime. Only constructors and destructors change the lists. */
EXPORTED struct gcov_units writeout_fn_list, reset_fn_list;

static const char this_module;

static int report_no_memory(struct jitscope_job *job) {
    return jitscope_job_check(job, "of gcov's counts", -ENOMEM);
}

static void add_unit(struct gcov_units *units, jitscope_gcov_fn *function) {
    struct gcov_unit *unit = function ? malloc(sizeof *unit) : NULL;
    if (function && !unit)
        jitscope_job_run(report_no_memory);
    if (!unit)
        return;
    *unit = (struct gcov_unit){&this_module, function, NULL};
    *(units->first ? &units->last->next : &units->first) = unit;
    units->last = unit;
}

static void remove_own_units(struct gcov_units *units) {
    units->last = NULL;
    for (struct gcov_unit **link = &units->first, *unit; (unit = *link);) {
        if (unit->module == &this_module) {
            *link = unit->next;
            free(unit);
        } else {
            units->last = unit;
            link = &unit->next;
        }
    }
}

/* With no module, those of all. */
static void call_units(const struct gcov_units *units, const void *module) {
    for (const struct gcov_unit *unit = units->first; unit; unit = unit->next)
        if (!module || unit->module == module)
            unit->function();
}

void llvm_gcov_init(jitscope_gcov_fn *write, jitscope_gcov_fn *reset) {
    add_unit(&writeout_fn_list, write);
    add_unit(&reset_fn_list, reset);
}

void llvm_writeout_files(void) {
    call_units(&writeout_fn_list, &this_module);
}

void llvm_reset_counters(void) {
    call_units(&reset_fn_list, &this_module);
}

/* After the program's destructors, whose priorities start at 101. */
static void finish(void) {
    llvm_writeout_files();
    remove_own_units(&writeout_fn_list);
    remove_own_units(&reset_fn_list);
}

__attribute__((section(".fini_array.00100"), used)) static void (*last_destructor)(void) = finish;

/* ---- Calls that GCC's coverage has too ---- */

JITSCOPE_IF_DEFINED void __gcov_init(void *file);

static int report_libgcov(struct jitscope_job *job) {
    return jitscope_error_set(
        &job->error, -ENOTSUP,
        "__gcov_dump, __gcov_reset and fork do not reach the code that GCC compiled with "
        "--coverage; link -lgcov before libjitscope-rt-gcov.a");
}

static void call_all_units(const struct gcov_units *units) {
    if (JITSCOPE_IS_DEFINED(__gcov_init))
        jitscope_job_run(report_libgcov);
    call_units(units, NULL);
}

EXPORTED SHARED_NAME void __gcov_dump(void) {
    call_all_units(&writeout_fn_list);
}

EXPORTED SHARED_NAME void __gcov_reset(void) {
    call_all_units(&reset_fn_list);
}

/* The parent will write what was counted so far. A program's own fork need not make a process. */
SHARED_NAME pid_t __gcov_fork(void) {
    pid_t parent = getpid(), result = fork();
    if (result == 0 && getpid() != parent)
        call_all_units(&reset_fn_list);
    return result;
}
