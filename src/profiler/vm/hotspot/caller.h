/* Checks what may be a frame's caller.
 *
 * A thread can be sampled at any instruction, and the JVM describes its frames only at safepoints. Elsewhere
 * there are a few places where the return address can be. Each is tried in turn, and is believed only if it
 * leads to a call whose own frame is sound.
 */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_CALLER_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_CALLER_H

#include "profiler/vm/hotspot/blob.h"
#include "profiler/vm/hotspot/jvm.h"
#include "profiler/vm/hotspot/x86_64.h"
#include "profiler/vm/reader.h"

/* One frame that is being stepped over. */
struct jitscope_hotspot_step {
    struct jitscope_hotspot_jvm *jvm;
    const struct jitscope_vm_walk *walk;
    const struct jitscope_frame_state *frame;
    struct jitscope_vm_level *level;
    struct jitscope_hotspot_blob *blob;
    struct jitscope_vm_body *body;
    uint64_t pc, sp, fp; /* `fp` is 0 if it is not known */
};

/* These two give 0 for what is not known. */
static inline uint64_t jitscope_hotspot_stack_word(const struct jitscope_hotspot_step *step,
                                                   uint64_t address) {
    uint64_t word;
    return jitscope_stack_copy_read(&step->walk->stack, address, &word) ? word : 0;
}

static inline uint64_t jitscope_hotspot_register(const struct jitscope_hotspot_step *step,
                                                 enum jitscope_x86_register number) {
    return jitscope_frame_knows(step->frame, number) ? step->frame->registers[number] : 0;
}

/* The slots of an interpreted frame, as distances from its frame pointer. */
enum {
    JITSCOPE_HOTSPOT_SENDER_SP_SLOT = -8,
    JITSCOPE_HOTSPOT_METHOD_SLOT = -24,
    JITSCOPE_HOTSPOT_LOCALS_SLOT = -56, /* these two are a word higher in JDK 8 */
    JITSCOPE_HOTSPOT_BYTECODE_SLOT = -64,
};

/* Whether this is the stub by which a virtual thread gets more of its frames back from the heap. */
bool jitscope_hotspot_is_return_barrier(struct jitscope_hotspot_jvm *jvm, uint64_t address);

/* The rest set the level's caller if they return true. This one is for a caller that is not in doubt. */
bool jitscope_hotspot_caller_take(const struct jitscope_hotspot_step *step, uint64_t pc, uint64_t sp,
                                  uint64_t fp);

bool jitscope_hotspot_caller_try(const struct jitscope_hotspot_step *step, uint64_t pc, uint64_t sp,
                                 uint64_t fp);

/* With the return address at `slot`, and rbp as it is. */
bool jitscope_hotspot_caller_try_slot(const struct jitscope_hotspot_step *step, uint64_t slot);

/* With the caller's rbp at `link`, and the return address above it. */
bool jitscope_hotspot_caller_try_link(const struct jitscope_hotspot_step *step, uint64_t link);

/* By following the coming instructions to a return. */
bool jitscope_hotspot_caller_try_instructions(const struct jitscope_hotspot_step *step);

/* For code that moves the return address between the stack and rax, with the caller's stack pointer in r13.
 */
bool jitscope_hotspot_caller_try_adapting(const struct jitscope_hotspot_step *step);

#endif
