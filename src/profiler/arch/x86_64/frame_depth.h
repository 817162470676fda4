/* Works out how far rbp lies above rsp at an instruction, by following every path to it from the prologue. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_FRAME_DEPTH_H
#define JITSCOPE_PROFILER_ARCH_X86_64_FRAME_DEPTH_H

#include "profiler/arch/arch.h"

/* `measure_frame` of struct jitscope_arch. */
struct jitscope_frame_depth jitscope_x86_frame_depth_measure(const struct jitscope_code_view *view,
                                                             uint64_t address);

#endif
