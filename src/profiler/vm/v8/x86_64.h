/* What the reader knows of V8's code for x86-64: its registers, and where a frame has its caller. */
#ifndef JITSCOPE_PROFILER_VM_V8_X86_64_H
#define JITSCOPE_PROFILER_VM_V8_X86_64_H

#include "object/arch/x86_64.h"
#include "profiler/vm/reader.h"
#include "profiler/vm/v8/code.h"
#include "profiler/vm/v8/points.h"

enum {
    JITSCOPE_V8_CLOSURE_REGISTER = JITSCOPE_RDI, /* on entry to a function */
    JITSCOPE_V8_BYTECODE_OFFSET_REGISTER = JITSCOPE_R9,
};

/* For code that was interrupted, and for any frame of a builtin. `code` has its bytes, if they are known. */
struct jitscope_return_place jitscope_v8_x86_place_in_code(const struct jitscope_arch *arch,
                                                           enum jitscope_v8_code_kind kind,
                                                           const struct jitscope_range *code,
                                                           uint64_t offset);
struct jitscope_return_place jitscope_v8_x86_place_in_builtin(const struct jitscope_arch *arch,
                                                              const struct jitscope_range *code,
                                                              uint64_t offset);

/* Fails if the return address is not in the copy of the stack, or is none. */
bool jitscope_v8_x86_find_caller(const struct jitscope_vm_walk *walk,
                                 const struct jitscope_frame_state *frame, struct jitscope_return_place place,
                                 struct jitscope_frame_state *caller_out);

/* Adds the far jumps, and the short ones back. It is quick since it does not decode, so a few are false. */
void jitscope_v8_x86_scan_jumps(const struct jitscope_buffer *code, struct jitscope_v8_points *points);

bool jitscope_v8_x86_is_deoptimisation_exit(const struct jitscope_range *code, uint64_t offset);

/* Whether optimised code was made for on-stack replacement. */
bool jitscope_v8_x86_is_osr(const struct jitscope_range *code);

#endif
