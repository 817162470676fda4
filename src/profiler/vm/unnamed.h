/* The names that compilers and runtimes make up for functions that have none in the source. */
#ifndef JITSCOPE_PROFILER_VM_UNNAMED_H
#define JITSCOPE_PROFILER_VM_UNNAMED_H

#include "base/buffer.h"

enum jitscope_name_kind {
    JITSCOPE_NAMED,
    JITSCOPE_ANONYMOUS, /* one name for all of them */
    JITSCOPE_NUMBERED,  /* by the compiler, so that an edit gives the number to another function */
};

/* Appends the name with a star for each part that an edit or another run may change, and a NUL. */
enum jitscope_name_kind jitscope_unnamed_stem(const char *name, struct jitscope_buffer *stem);

/* The same as a new text, to be freed. */
char *jitscope_unnamed_stem_of(const char *name);

#endif
