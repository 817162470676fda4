/* Where one release of CPython keeps what the reader needs. Names in comments are CPython's own. */
#ifndef JITSCOPE_PROFILER_VM_CPYTHON_LAYOUT_H
#define JITSCOPE_PROFILER_VM_CPYTHON_LAYOUT_H

#include <string.h>

#include "profiler/vm/subject.h"

/* So much of each structure holds all its fields below. */
enum {
    JITSCOPE_CPYTHON_THREAD_SIZE = 256,
    JITSCOPE_CPYTHON_FRAME_SIZE = 112,
    JITSCOPE_CPYTHON_CODE_SIZE = 256,
    JITSCOPE_CPYTHON_STRING_HEADER_SIZE = 96,
};

/* The members of the inner structs are offsets. Those that a release lacks are 0. */
struct jitscope_cpython_layout {
    unsigned minor;                    /* of the version */
    uint64_t interpreters;             /* the address of _PyRuntime.interpreters.head */
    uint64_t gil_holder;               /* up to 3.11: that of _PyRuntime.gilstate.tstate_current */
    struct jitscope_vm_span eval_loop; /* _PyEval_EvalFrameDefault, less any cold part */
    struct jitscope_vm_span text;      /* all of the binary's code */

    struct {
        uint32_t next, threads;
        uint32_t gil_holder; /* from 3.12 */
    } interpreter;
    struct {
        uint32_t next, interpreter, pthread, tid;
        uint32_t frame;  /* 3.11 and 3.12 have it in the cframe */
        uint32_t cframe; /* 3.10 to 3.12: a record on the machine's stack for each call of the eval loop */
    } thread;
    struct {
        uint32_t frame, previous;
    } cframe;
    struct {
        uint32_t previous, code;
        uint32_t instruction; /* an index up to 3.10, and then a pointer */
        uint32_t is_entry;    /* 3.11 */
        uint32_t owner;       /* from 3.12 */
        uint32_t copy_index;  /* tlbc_index: free-threaded builds copy bytecode for each thread */
    } frame;
    struct {
        uint32_t name; /* the qualified one, from 3.11 */
        uint32_t file, first_line, line_table, bytecode;
        uint32_t executors; /* from 3.13 */
        uint32_t copies;    /* co_tlbc */
    } code;
    struct {
        uint32_t type, size, type_name, bytes;
    } object;
    struct {
        uint32_t length, state, ascii_data;
        uint32_t wide_data;  /* of a compact string that is not ASCII */
        uint32_t kind_shift; /* in `state`; the bits `compact` and `ascii` follow the kind's three */
    } string;
};

/* Returns 0, -EAGAIN while the binary is still being loaded, or -ENOTSUP after a note. */
int jitscope_cpython_layout_read(const struct jitscope_vm_subject *subject,
                                 struct jitscope_cpython_layout *layout_out);

static inline uint64_t jitscope_cpython_u64_at(const uint8_t *structure, size_t offset) {
    uint64_t value;
    memcpy(&value, structure + offset, sizeof value);
    return value;
}

static inline uint32_t jitscope_cpython_u32_at(const uint8_t *structure, size_t offset) {
    uint32_t value;
    memcpy(&value, structure + offset, sizeof value);
    return value;
}

#endif
