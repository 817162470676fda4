/* Works out a frame rule for x86-64 code that has no unwind data, by following its instructions to a return.
 *
 * This is what gets a stack through a prologue, a leaf with no frame, or a trampoline. The dispatch that is
 * known is `jmp *%rcx` from a handler that was entered by `call *%rcx`. A jump through any other register is
 * far more often a switch's, within a frame.
 */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_LOOKAHEAD_H
#define JITSCOPE_PROFILER_ARCH_X86_64_LOOKAHEAD_H

#include "profiler/arch/arch.h"

/* `look_ahead` of struct jitscope_arch. */
enum jitscope_frame_exit jitscope_x86_lookahead_run(const struct jitscope_code_view *view, uint64_t address,
                                                    size_t *allowance, struct jitscope_frame_rule *rule_out);

/* `skip_to_epilogue` of struct jitscope_arch. */
bool jitscope_x86_lookahead_skip_to_epilogue(const struct jitscope_code_view *view,
                                             struct jitscope_frame_state *frame);

#endif
