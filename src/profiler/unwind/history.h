/* An unwinder that remembers each thread's latest stack, which makes the next one far less work. */
#ifndef JITSCOPE_PROFILER_UNWIND_HISTORY_H
#define JITSCOPE_PROFILER_UNWIND_HISTORY_H

#include "profiler/unwind/unwinder.h"

struct jitscope_unwind_history;

struct jitscope_unwind_history *jitscope_unwind_history_create(void);
void jitscope_unwind_history_destroy(struct jitscope_unwind_history *history);

/* `program` is a number, not 0, that changes at an exec. The result lasts until the next call. */
const struct jitscope_unwound *jitscope_unwind_history_unwind(struct jitscope_unwind_history *history,
                                                              uint64_t program, pid_t tid,
                                                              const struct jitscope_unwind_job *job);

#endif
