/* What decides whether a module's counts are written, and whether they may be reset. */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_COUNTS_SWITCHES_H
#define JITSCOPE_PGO_RUNTIME_MODULE_COUNTS_SWITCHES_H

#include <stdbool.h>

/* Process-wide, because LLVM's calls pass no context. */
extern struct jitscope_module_switches {
    bool dumped;
    bool wants_continuous; /* by a call, which stands for a %c in the next name */
    bool continuous;       /* the counts are in a mapped file */
    bool counts_must_stay; /* those include another process's, or some that were dumped */
} jitscope_module_switches;

#endif
