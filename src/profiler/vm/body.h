/* A body of code that a reader found in a VM: a compilation, a stub, or a function's bytecode.
 *
 * Samples refer to it directly and not by its address, so it needs no event when the VM moves or frees it. It
 * never changes, and is shared between the reader's cache and the samples on their way to the recording.
 */
#ifndef JITSCOPE_PROFILER_VM_BODY_H
#define JITSCOPE_PROFILER_VM_BODY_H

#include <stdbool.h>

#include <jitscope/code.h>

#include "profiler/vm/script.h"

struct jitscope_vm_description {
    /* Its place is given as `ranges`. Machine code comes with its `bytes`. For bytecode those are NULL, and
       offsets may be in any unit that the rows and the frames share. */
    struct jitscope_code code;
    uint32_t column;              /* of its definition, from 1; 0 unless needed to tell functions apart */
    const uint32_t *call_columns; /* the same for the function of each inlined call, or NULL */
    /* Of its function, and then of each inlined call's; NULL if no script of theirs names a source map. */
    const struct jitscope_vm_origin *origins;
    bool is_interpreted;
    bool is_runtime;     /* the VM's own code, and not the program's */
    bool is_threads_own; /* each thread that runs such code compiles it for itself */
    bool is_osr;         /* it is entered in mid-loop */
};

struct jitscope_vm_body {
    _Atomic size_t references;
    size_t footprint; /* in bytes, for a cache that has a limit */
    struct jitscope_vm_description description;

    /* For the thread that writes samples. */
    uint64_t id;
    uint32_t segment;
    uint32_t segment_with_bytes;
};

/* Copies all of the description, and gives the first reference. Returns NULL if it is not consistent as
   <jitscope/code.h> says. */
struct jitscope_vm_body *jitscope_vm_body_create(const struct jitscope_vm_description *description);

/* Any thread may call these. Both accept NULL. */
struct jitscope_vm_body *jitscope_vm_body_retain(struct jitscope_vm_body *body);
void jitscope_vm_body_release(struct jitscope_vm_body *body);

/* A place in a body. With no body, it is a frame of the VM's that could not be read: "[unknown]". */
struct jitscope_vm_frame {
    struct jitscope_vm_body *body;
    uint32_t offset; /* for a caller, within its call */
};

#endif
