/* The profile of a module in which nothing was instrumented: a header alone. */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_EMPTY_H
#define JITSCOPE_PGO_RUNTIME_MODULE_EMPTY_H

#include "pgo/runtime/module/counts/sections.h"

/* There are no records to tell the version by, and a wrong one would make llvm-profdata refuse the profiles
 * beside it too. Returns false if there is none that the compiler's own tool is known to read. */
bool jitscope_empty_profile_find_version(struct jitscope_sections *sections);

#endif
