/* Whose code each function is, and in which threads a language's runtime ran a program. */
#ifndef JITSCOPE_PROFILER_REPORT_OWNERSHIP_H
#define JITSCOPE_PROFILER_REPORT_OWNERSHIP_H

#include "profiler/report/errands.h"

enum jitscope_ownership {
    JITSCOPE_OWNED_UNSAMPLED, /* it is in no stack */
    JITSCOPE_OWNED_SCRIPT,    /* the program's, in the runtime's language */
    JITSCOPE_OWNED_NATIVE,    /* the program's otherwise, or nobody knows whose */
    JITSCOPE_OWNED_STANDARD,  /* the standard library's, in the runtime's language */
    JITSCOPE_OWNED_RUNTIME,
    JITSCOPE_OWNED_SYSTEM, /* the kernel's, or a library's that any program uses */
};

static inline bool jitscope_ownership_is_programs(enum jitscope_ownership ownership) {
    return ownership == JITSCOPE_OWNED_SCRIPT || ownership == JITSCOPE_OWNED_NATIVE;
}

/* Whether any sample may be in a runtime. It takes no pass over them. */
bool jitscope_ownership_may_have_runtime(const struct jitscope_recording *recording);

/* Returns an enum jitscope_ownership for each function, to be freed. */
uint8_t *jitscope_ownership_find(const struct jitscope_recording *recording);

struct jitscope_survey {
    /* Whether any process ran a runtime with frames that could be named, and for each thread, whether its own
       did. Free the latter. */
    bool has_runtime;
    bool *threads;
    /* Much of the time is in stacks that end short of the program's frames, as where a runtime calls C on
       another stack. So it is not known that the program did not cause it. */
    bool loses_callers;
};

/* Where a part of the standard library was run as the program, this makes that library the program's. */
struct jitscope_survey jitscope_ownership_survey(const struct jitscope_recording *recording,
                                                 struct jitscope_errands *errands, uint8_t *ownerships);

#endif
