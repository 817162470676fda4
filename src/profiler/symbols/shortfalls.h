/* Tells the reader of a recording why a binary's names or lines are poorer than its build made them. */
#ifndef JITSCOPE_PROFILER_SYMBOLS_SHORTFALLS_H
#define JITSCOPE_PROFILER_SYMBOLS_SHORTFALLS_H

#include "profiler/store/writer.h"

/* Writes a note for each bit of `enum jitscope_elf_shortfall`. */
void jitscope_shortfalls_note(struct jitscope_writer *writer, const char *module, unsigned shortfalls);

#endif
