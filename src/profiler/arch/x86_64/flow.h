/* Where x86-64 code calls, jumps and ends. Each function is a member of struct jitscope_arch. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_FLOW_H
#define JITSCOPE_PROFILER_ARCH_X86_64_FLOW_H

#include "profiler/arch/arch.h"

enum jitscope_call_kind jitscope_x86_flow_read_call(const struct jitscope_code_view *view,
                                                    uint64_t return_address);
bool jitscope_x86_flow_next_target(const struct jitscope_range *code, uint64_t *offset, uint64_t *target_out);
size_t jitscope_x86_flow_measure_function(const uint8_t *code, size_t size);

#endif
