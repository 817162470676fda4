/* x86-64. decoding.c is the one place that sets Zydis up. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_X86_64_H
#define JITSCOPE_PROFILER_ARCH_X86_64_X86_64_H

#include "profiler/arch/arch.h"

extern const struct jitscope_arch jitscope_arch_x86_64;

#endif
