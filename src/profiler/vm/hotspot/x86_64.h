/* The few runs of instructions that HotSpot emits on x86-64 to build a frame, to leave one and to call.
 *
 * Each function is given code with its bytes, and an address in it at which an instruction starts.
 */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_X86_64_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_X86_64_H

#include <stdbool.h>

#include <jitscope/code.h>

#include "object/arch/x86_64.h"

/* How much of a frame is on the stack. */
enum jitscope_hotspot_stage {
    JITSCOPE_HOTSPOT_ONLY_RETURN_ADDRESS,
    JITSCOPE_HOTSPOT_RBP_PUSHED,
    JITSCOPE_HOTSPOT_RBP_UNSAVED, /* it has its full size */
    JITSCOPE_HOTSPOT_WHOLE_FRAME,
};

/* For code that was entered at `entry`. */
enum jitscope_hotspot_stage jitscope_hotspot_x86_stage(const struct jitscope_range *code, uint64_t entry,
                                                       uint64_t frame_size, uint64_t address);

/* Where the first `push rbp; mov rbp, rsp` starts within `size` bytes, or 0. */
uint64_t jitscope_hotspot_x86_find_enter(const struct jitscope_range *code, uint64_t address, size_t size);

/* How many registers are popped from there on, as they are after a call that is no safepoint. */
size_t jitscope_hotspot_x86_words_popped(const struct jitscope_range *code, uint64_t address);

/* The length of the call that ends at an address, or 0. */
size_t jitscope_hotspot_x86_call_before(const struct jitscope_range *code, uint64_t address);

bool jitscope_hotspot_x86_follows_direct_call(const struct jitscope_range *code, uint64_t address);

/* Where that call leads, or 0 if the code does not say. */
uint64_t jitscope_hotspot_x86_call_target(const struct jitscope_range *code, uint64_t address);

/* How the interpreter returns, once it has left its frame. */
struct jitscope_hotspot_exit {
    bool has_popped;
    enum jitscope_x86_register return_address; /* if it has popped that */
    enum jitscope_x86_register stack_pointer;  /* the caller's */
};

/* Whether the interpreter is about to return in that way. */
bool jitscope_hotspot_x86_find_exit(const struct jitscope_range *code, uint64_t address,
                                    struct jitscope_hotspot_exit *exit_out);

#endif
