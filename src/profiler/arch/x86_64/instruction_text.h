/* Spells x86-64 instructions as assemblers take them. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_INSTRUCTION_TEXT_H
#define JITSCOPE_PROFILER_ARCH_X86_64_INSTRUCTION_TEXT_H

#include "profiler/arch/x86_64/decoding.h"

struct jitscope_instruction_printer {
    ZydisFormatter formatter;
    bool att_syntax;
};

void jitscope_instruction_printer_init(struct jitscope_instruction_printer *printer, bool att_syntax);

/* To be freed. */
char *jitscope_instruction_printer_text(const struct jitscope_instruction_printer *printer,
                                        const struct jitscope_decoded *decoded);

#endif
