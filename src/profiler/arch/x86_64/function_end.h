/* Finds where a function of x86-64 code ends, by following its branches. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_FUNCTION_END_H
#define JITSCOPE_PROFILER_ARCH_X86_64_FUNCTION_END_H

#include "object/image.h"

/* Gives all of `size` where it cannot tell, as after a jump through a table. */
jitscope_code_measure jitscope_function_end_find;

#endif
