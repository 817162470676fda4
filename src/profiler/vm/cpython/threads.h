/* Finds the PyThreadState of a sampled thread, whether or not it holds the GIL. */
#ifndef JITSCOPE_PROFILER_VM_CPYTHON_THREADS_H
#define JITSCOPE_PROFILER_VM_CPYTHON_THREADS_H

#include "profiler/vm/cpython/layout.h"
#include "profiler/vm/reader.h"

enum { JITSCOPE_CPYTHON_REMEMBERED_THREADS = 2048, JITSCOPE_CPYTHON_STATES_IN_THREAD = 4 };

/* Zero it to start. */
struct jitscope_cpython_known_threads {
    uint64_t only_interpreter;                            /* 0 if there were several */
    uint64_t states[JITSCOPE_CPYTHON_REMEMBERED_THREADS]; /* by the low bits of the tid */
};

/* The inner end of a chain of frames. */
struct jitscope_cpython_chain {
    uint64_t frame;
    uint64_t cframe; /* or 0 */
};

/* A thread has a chain for each interpreter in which it is running code. Returns how many it found, the
   newest interpreter's first. */
size_t jitscope_cpython_threads_find(
    struct jitscope_cpython_known_threads *known, const struct jitscope_cpython_layout *layout,
    const struct jitscope_vm_memory *memory, const struct jitscope_vm_moment *moment,
    struct jitscope_cpython_chain chains_out[JITSCOPE_CPYTHON_STATES_IN_THREAD]);

#endif
