/* What is saved of a thread at its sample, and what is remembered between samples to save it quickly.
 *
 * A capture is a header, the frames, and then descriptions (code.h) of those code objects that have not been
 * described lately. So it can be named after the code has been freed, or the process has gone.
 */
#ifndef JITSCOPE_PROFILER_VM_CPYTHON_CAPTURE_H
#define JITSCOPE_PROFILER_VM_CPYTHON_CAPTURE_H

#include "profiler/vm/cpython/code.h"
#include "profiler/vm/cpython/frames.h"
#include "profiler/vm/cpython/threads.h"

enum { JITSCOPE_CPYTHON_REMEMBERED_CODES = 896 };

/* Lies over a `struct jitscope_vm_plan`. */
struct __attribute__((may_alias)) jitscope_cpython_plan {
    struct jitscope_cpython_layout layout;
    uint64_t code_type; /* PyCode_Type, once it has been met */
    bool has_jit_code;
    struct jitscope_cpython_known_threads threads;
    uint16_t described[JITSCOPE_CPYTHON_REMEMBERED_CODES]; /* bits of the identities of code objects */
};

_Static_assert(sizeof(struct jitscope_cpython_plan) <= sizeof(struct jitscope_vm_plan), "the plan fits");

struct __attribute__((may_alias)) jitscope_cpython_capture {
    uint32_t frame_count;
    uint16_t is_cut;
    uint16_t has_jit_code; /* CPython's JIT has been seen at work in this process */
    struct jitscope_cpython_frame frames[];
};

/* As a reader's `capture`. */
size_t jitscope_cpython_capture_take(struct jitscope_vm_plan *plan, const struct jitscope_vm_memory *memory,
                                     const struct jitscope_vm_moment *moment, uint64_t *words);

#endif
