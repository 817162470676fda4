/* Where a call leads, through stubs and tail calls. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_CALLEE_H
#define JITSCOPE_PROFILER_ARCH_X86_64_CALLEE_H

#include "profiler/arch/arch.h"

/* `fit_call` of struct jitscope_arch. */
enum jitscope_call_fit jitscope_x86_callee_fit(const struct jitscope_code_view *view, uint64_t return_address,
                                               uint64_t callee);

#endif
