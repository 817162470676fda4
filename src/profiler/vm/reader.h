/* A reader names a VM's frames from the VM's own structures, in a process that was given no flags.
 *
 * It runs on the recorder's thread, a few milliseconds after each sample, while the process goes on. There
 * are two kinds. Where frames lie on the machine's stack, the reader takes part in unwinding the sample's
 * copy of it. Where they lie on the heap, they are captured while the sampled thread is held up, named a
 * little later, and then placed among the native frames.
 *
 * A frame that fails a check is unknown, and never guessed.
 */
#ifndef JITSCOPE_PROFILER_VM_READER_H
#define JITSCOPE_PROFILER_VM_READER_H

#include <sys/types.h>

#include "profiler/arch/arch.h"
#include "profiler/model/machine_frame.h"
#include "profiler/vm/body.h"
#include "profiler/vm/subject.h"

/* ---- Frames on the stack ---- */

/* One sample's unwinding. */
struct jitscope_vm_walk {
    uint64_t time;
    uint64_t delay; /* from the sample until now */
    pid_t tid;
    size_t depth;                     /* how many frames came before this one */
    struct jitscope_stack_copy stack; /* from the sampled stack pointer up */
    const struct jitscope_arch *arch;

    void *context;
    /* By the process's mappings, which may lag behind it. */
    enum jitscope_code_origin (*find_origin)(void *context, uint64_t address);
    /* Finds a frame's caller as for any other code: by unwind data, the frame pointer or the coming
       instructions. */
    bool (*step_natively)(void *context, const struct jitscope_frame_state *frame,
                          struct jitscope_frame_state *caller_out);
    /* By the coming instructions alone, and with no check of the caller that they give. It may be NULL. */
    bool (*step_by_instructions)(void *context, const struct jitscope_frame_state *frame,
                                 struct jitscope_frame_state *caller_out);
    /* Gives a frame the frame pointer that its sample lacks, if the code and the stack leave no doubt of it.
       It may be NULL. */
    bool (*recover_frame_pointer)(void *context, struct jitscope_frame_state *frame);
};

enum { JITSCOPE_VM_FRAMES_IN_LEVEL = 4 };

enum jitscope_vm_step {
    JITSCOPE_VM_STEP_NATIVELY, /* the unwinder is to find the caller */
    JITSCOPE_VM_STEP_TAKEN,    /* `caller` is set, and is not further down the stack */
    JITSCOPE_VM_STEP_AT_START, /* the stack ends here, and is whole */
    JITSCOPE_VM_STEP_FAILED,   /* it ends here, and is cut short */
};

/* What a reader makes of one machine frame. It starts zeroed, which leaves the frame to be named as any
 * other.
 */
struct jitscope_vm_level {
    enum jitscope_vm_step step;
    struct jitscope_frame_state caller;

    /* These take the machine frame's place, innermost first. The bodies are lent until the next call. */
    struct jitscope_vm_frame frames[JITSCOPE_VM_FRAMES_IN_LEVEL];
    size_t frame_count;
    bool keeps_address; /* the machine frame stays as well, as if those had called it */
};

/* ---- Frames on the heap ---- */

/* What `capture` needs to know of a process. It holds no pointers of ours, since it is copied to other
   threads and processes. Each keeps its own copy, in which `capture` may remember things. */
struct jitscope_vm_plan {
    uint64_t words[2304];
};

/* The most that one capture may take, in words. */
enum { JITSCOPE_VM_CAPTURE_WORDS = 32 * 1024 };

/* A thread at the moment of a sample. */
struct jitscope_vm_moment {
    pid_t tid;                         /* in the process's own PID namespace */
    struct jitscope_frame_state frame; /* as sampled */
    struct jitscope_stack_copy stack;
    uint64_t time; /* only for `name` */
};

struct jitscope_vm_heap_frame {
    struct jitscope_vm_frame frame;
    uint64_t anchor; /* for `place` */
    uint32_t level;  /* from `place` */
};

/* For `level`: the frame was not there when the sample was taken. */
#define JITSCOPE_VM_LEFT_OUT UINT32_MAX

struct jitscope_vm_heap_stack {
    struct jitscope_vm_heap_frame *frames; /* innermost first */
    size_t count;
    bool is_cut;       /* there are more, further out */
    uint64_t hints[8]; /* for `place` */
};

/* A machine frame, as the unwinder found it. */
struct jitscope_vm_native_frame {
    uint64_t address;       /* for a caller, within its call */
    uint64_t stack_pointer; /* 0 if it is not known */
    bool is_generated;      /* its code is in no file */
    bool is_left_out;       /* from `place`: it only stands for a frame on the heap */
};

/* ---- The reader ---- */

struct jitscope_vm_reader {
    /* A pattern for the names of libraries that may hold the VM. Any program may. */
    const char *libraries;
    /* A binary that exports this symbol holds the VM. */
    const char *telltale;

    /* For a process that has a sample, and again after a fork. The binary may not be relocated yet, or the VM
       not started: -EAGAIN asks for another call at a later sample. Any other failure is final, and should
       come with a note that names the VM's version. */
    int (*open)(const struct jitscope_vm_subject *subject, void **state_out);
    void (*close)(void *state);

    /* For frames on the stack. It is asked about every machine frame, innermost first. */
    void (*step)(void *state, const struct jitscope_vm_walk *walk, const struct jitscope_frame_state *frame,
                 struct jitscope_vm_level *level);

    /* The others are for frames on the heap. This one is called once, after `open`, with a zeroed plan.
     */
    void (*plan)(void *state, struct jitscope_vm_plan *plan);
    /* For a VM that has frames on the heap only now and then; it may be NULL. It runs as `capture` does, and
       a sample for which it says no is as good late as it is in time. */
    bool (*needs_capture)(struct jitscope_vm_plan *plan, const struct jitscope_vm_memory *memory,
                          const struct jitscope_vm_moment *moment);
    /* Saves what will not last. The thread waits for it, so it must be quick; it may not allocate, and runs
       on any thread or in the timer sampler's process. Returns how many words it wrote. The thread may have
       run since the sample, and the capture is then thrown away if its stack shows that. */
    size_t (*capture)(struct jitscope_vm_plan *plan, const struct jitscope_vm_memory *memory,
                      const struct jitscope_vm_moment *moment, uint64_t *words);
    /* Names what was captured. `word_count` is 0 for a sample that had no capture. `stack->frames` has room
       for JITSCOPE_MAX_STACK_DEPTH, and the bodies are lent until the next call. */
    void (*name)(void *state, const struct jitscope_vm_moment *moment, const uint64_t *words,
                 size_t word_count, struct jitscope_vm_heap_stack *stack);
    /* Sets each frame's `level` to the index of the machine frame that runs it, and in which it is then
       shown; or to `native_count` if that lies beyond those. Levels do not fall. It may change a frame's
       offset, or make it unknown by clearing its body. It runs on the resolver's thread, and so has no state.
     */
    void (*place)(struct jitscope_vm_heap_stack *stack, const struct jitscope_vm_moment *moment,
                  struct jitscope_vm_native_frame *natives, size_t native_count);
};

#endif
