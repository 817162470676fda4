/* What a sampler sees of the profiled processes: raw samples, and the side-band events that give their
 * addresses a meaning. Every sampler and the replay speak in these, so that nothing after them knows which
 * one was used. An event borrows all that it points to. */
#ifndef JITSCOPE_PROFILER_MODEL_TRACE_H
#define JITSCOPE_PROFILER_MODEL_TRACE_H

#include "base/array.h"
#include "object/arch/arch.h"
#include "profiler/model/mapping.h"
#include "profiler/model/mark.h"
#include "profiler/model/sample.h"
#include "profiler/model/terms.h"

/* What a VM's reader saved of the thread at the moment of its sample. */
struct jitscope_trace_capture {
    const uint64_t *words;
    size_t word_count;
    pid_t tid; /* in the process's own PID namespace */
};

enum jitscope_stack_source {
    JITSCOPE_STACK_GIVEN,
    JITSCOPE_STACK_NONE,
    /* That of the thread's latest given sample that was on a CPU, or that was waiting. */
    JITSCOPE_STACK_LAST_RUNNING,
    JITSCOPE_STACK_LAST_WAITING,
};

/* A sample of no weight is not recorded, and only gives its stack to those that repeat it. */
struct jitscope_trace_sample {
    struct jitscope_measure measure;
    enum jitscope_mark mark;
    uint32_t call;                     /* for the mark: the number of a system call plus one, or 0 */
    enum jitscope_stack_source source; /* the rest is zero unless the stack is given */
    uint16_t machine;                  /* ELF's number for a CPU that profiler/arch knows, or 0 for our own */
    uint32_t known_registers;          /* a bit for each of `registers` that was read */
    uint64_t registers[JITSCOPE_REGISTER_COUNT];
    /* The sampled address, then the return addresses that frame pointers lead to. At least one. */
    const uint64_t *chain;
    size_t chain_length;
    bool chain_is_cut; /* it stopped at the sampler's limit */
    /* A copy of the stack from the stack pointer up. May be empty. */
    const uint8_t *stack;
    size_t stack_size;
    struct jitscope_trace_capture capture;
    /* The sampled address in the running kernel, then its callers there. `chain` may then be empty. */
    const uint64_t *kernel_chain;
    size_t kernel_chain_length;
    /* If not 0, the id of the code that stands for the kernel, as the innermost frame. `chain` may then be
     * empty. */
    uint64_t kernel_code;
    /* The latest branches that the program took, newest first: for each, where it went and where it came
     * from. */
    const uint64_t *branch_ends;
    size_t branch_end_count;
};

enum jitscope_trace_kind {
    JITSCOPE_TRACE_SAMPLE,
    JITSCOPE_TRACE_MAPPING,
    JITSCOPE_TRACE_PRESENT, /* a thread whose start was not seen; `time` is no later than that start */
    JITSCOPE_TRACE_FORK,    /* a new thread, which is a new process if `pid` is not the parent's */
    JITSCOPE_TRACE_EXEC,
    JITSCOPE_TRACE_RENAME,
    JITSCOPE_TRACE_EXIT, /* of one thread */
    JITSCOPE_TRACE_LOST,
    JITSCOPE_TRACE_NOTE,
};

struct jitscope_trace_event {
    enum jitscope_trace_kind kind;
    uint64_t time;
    pid_t pid;
    pid_t tid;
    union {
        struct jitscope_trace_sample sample;
        struct jitscope_mapping mapping;
        struct {
            pid_t pid, tid;
        } parent;
        const char *name; /* the thread's, when it is present, execs or is renamed */
        uint64_t lost_samples;
        const char *sentence;
    };
    enum jitscope_mark cause; /* of an exit, if the sampler has only let go of the thread */
};

/* A sample that gives no stack of its own. */
static inline struct jitscope_trace_event jitscope_trace_time(pid_t pid, pid_t tid, uint64_t time,
                                                              enum jitscope_stack_source source,
                                                              enum jitscope_mark mark,
                                                              struct jitscope_measure measure) {
    return (struct jitscope_trace_event){JITSCOPE_TRACE_SAMPLE, time, pid, tid,
                                         .sample = {.measure = measure, .mark = mark, .source = source}};
}

struct jitscope_known_thread {
    pid_t pid;
    pid_t tid;
};

struct jitscope_known_threads {
    JITSCOPE_ARRAY(struct jitscope_known_thread) list; /* those of one process are together */
};

#endif
