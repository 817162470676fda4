/* A mark is an innermost frame that is no function. It says what a thread was doing where no code can be
 * named, or why its time has no stack. A recording keeps it as a function of the kernel, by the names below.
 */
#ifndef JITSCOPE_PROFILER_MODEL_MARK_H
#define JITSCOPE_PROFILER_MODEL_MARK_H

enum jitscope_mark {
    JITSCOPE_MARK_NONE,
    JITSCOPE_MARK_KERNEL, /* with a system call, "[kernel: read]" */
    JITSCOPE_MARK_RUNNABLE,
    JITSCOPE_MARK_WAITING, /* with a system call, "[waiting: futex]" */
    JITSCOPE_MARK_EXIT,    /* the kernel stops sampling a process before it has freed its memory */
    JITSCOPE_MARK_SHORT_THREAD,
    JITSCOPE_MARK_LOST,
    JITSCOPE_MARK_CROWDED_OUT,
    JITSCOPE_MARK_THROTTLED,
    JITSCOPE_MARK_SET_ID,
    JITSCOPE_MARK_LEAK_CHECK,
    JITSCOPE_MARK_UNEXPLAINED,
    JITSCOPE_MARK_COUNT
};

/* The name, without its brackets. */
static inline const char *jitscope_mark_text(enum jitscope_mark mark) {
    static const char *const texts[] = {
        [JITSCOPE_MARK_KERNEL] = "kernel",
        [JITSCOPE_MARK_RUNNABLE] = "runnable",
        [JITSCOPE_MARK_WAITING] = "waiting",
        [JITSCOPE_MARK_EXIT] = "kernel: process exit",
        [JITSCOPE_MARK_SHORT_THREAD] = "not sampled: short thread",
        [JITSCOPE_MARK_LOST] = "not sampled: recorder fell behind",
        [JITSCOPE_MARK_CROWDED_OUT] = "not sampled: sampler crowded out",
        [JITSCOPE_MARK_THROTTLED] = "not sampled: throttled",
        [JITSCOPE_MARK_SET_ID] = "not sampled: set-ID program",
        [JITSCOPE_MARK_LEAK_CHECK] = "not sampled: leak check",
        [JITSCOPE_MARK_UNEXPLAINED] = "not sampled",
    };
    return texts[mark];
}

static inline const char *jitscope_mark_module(enum jitscope_mark mark) {
    if (mark == JITSCOPE_MARK_KERNEL || mark == JITSCOPE_MARK_EXIT)
        return "[kernel]";
    return mark <= JITSCOPE_MARK_WAITING ? "[off CPU]" : "[not sampled]";
}

#endif
