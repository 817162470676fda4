/* Finds the return address in x86-64 code whose frames all keep a frame pointer, at a place where it may have
 * no frame: in a prologue, an epilogue or a stub.
 *
 * Unlike lookahead.h, it relies on that convention. So it can stop at the first sign of a frame, and follow a
 * return address that is held in a register while arguments are pushed beneath it.
 */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_RETURN_PLACE_H
#define JITSCOPE_PROFILER_ARCH_X86_64_RETURN_PLACE_H

#include "profiler/arch/arch.h"

/* `find_return_place` of struct jitscope_arch. */
struct jitscope_return_place jitscope_x86_return_place_find(const struct jitscope_range *code,
                                                            uint64_t offset, size_t allowance);

#endif
