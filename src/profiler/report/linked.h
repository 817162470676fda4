/* Which shared libraries are only parts of a runtime.
 *
 * Each distribution links node or Python with libraries of its own choice, so no list could name them all.
 * But such a library has a version after its ".so", which a module that a program loads has not, and nothing
 * but the runtime ever calls it. */
#ifndef JITSCOPE_PROFILER_REPORT_LINKED_H
#define JITSCOPE_PROFILER_REPORT_LINKED_H

#include "profiler/store/recording.h"

/* Takes their functions from the program, in an array of enum jitscope_ownership. */
void jitscope_linked_disown(const struct jitscope_recording *recording, uint8_t *ownerships);

#endif
