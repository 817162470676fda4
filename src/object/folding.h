/* Linkers (--icf) and compilers fold functions whose code is identical into one. Nothing then tells which of
 * them was called, so the code is shown under all of their names. */
#ifndef JITSCOPE_OBJECT_FOLDING_H
#define JITSCOPE_OBJECT_FOLDING_H

#include "object/naming.h"

/* Whether a file bears the mark of a linker that can fold. GNU ld cannot. */
bool jitscope_folding_may_be_linkers(Elf *elf);

/* "a | b" if several functions share a symbol's code; NULL if its other names are mere aliases. A name that
 * `first`, which may be NULL, spells goes first. */
const char *jitscope_folding_name(struct jitscope_naming *naming, const struct jitscope_symbols *symbols,
                                  const struct jitscope_symbol *symbol, const char *first);

#endif
