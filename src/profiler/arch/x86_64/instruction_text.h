/* Spells x86-64 instructions as assemblers take them. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_INSTRUCTION_TEXT_H
#define JITSCOPE_PROFILER_ARCH_X86_64_INSTRUCTION_TEXT_H

#include "profiler/arch/arch.h"

/* `spell` of struct jitscope_arch. */
char *jitscope_x86_instruction_spell(const struct jitscope_range *code, bool att_syntax,
                                     struct jitscope_decoded *decoded_out);

#endif
