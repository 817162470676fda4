/* Follows a thread's chain of frames, and notes which call of the eval loop runs each. */
#ifndef JITSCOPE_PROFILER_VM_CPYTHON_FRAMES_H
#define JITSCOPE_PROFILER_VM_CPYTHON_FRAMES_H

#include "profiler/vm/cpython/threads.h"

/* An anchor is a place in the machine frame of that call, as its distance from the sampled stack pointer; or
   else one of these. */
#define JITSCOPE_CPYTHON_ANCHOR_NONE UINT32_MAX            /* 3.9 leaves no mark on the stack */
#define JITSCOPE_CPYTHON_ANCHOR_ELSEWHERE (UINT32_MAX - 1) /* on another stack, or not found */
#define JITSCOPE_CPYTHON_ANCHOR_TOO_NEW (UINT32_MAX - 2)   /* the call was made after the sample */

struct __attribute__((may_alias)) jitscope_cpython_frame {
    uint64_t code; /* its address */
    uint32_t anchor;
    union {
        uint32_t copy_index; /* as walked */
        uint32_t offset;     /* once the code has been read; in code units of two bytes */
    };
    union {
        uint64_t instruction; /* as walked: a pointer, or up to 3.10 an offset */
        uint64_t identity;    /* once the code has been read */
    };
};

struct jitscope_cpython_walk {
    const struct jitscope_cpython_layout *layout;
    const struct jitscope_vm_memory *memory;
    uint64_t sampled_address;
    struct jitscope_stack_copy stack; /* the sample's; what lies in it is not read again */

    struct jitscope_cpython_frame *frames; /* with room for JITSCOPE_MAX_STACK_DEPTH */
    size_t count;
};

/* Appends the chain's frames, innermost first. Fails if it could not reach the chain's end. */
bool jitscope_cpython_frames_walk(struct jitscope_cpython_walk *walk, struct jitscope_cpython_chain chain);

#endif
