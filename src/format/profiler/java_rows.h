/* Builds a compiled Java method's line rows and inlined calls, for the JVMTI agent and for the reader of
 * HotSpot. Zero it to start.
 *
 * HotSpot records a scope at the end of the code that it describes, as a call's return address is. Without
 * DebugNonSafepoints it does so only at calls and at the polls of loops, and such code is called coarse.
 */
#ifndef JITSCOPE_FORMAT_PROFILER_JAVA_ROWS_H
#define JITSCOPE_FORMAT_PROFILER_JAVA_ROWS_H

#include <jitscope/code.h>

#include "base/array.h"
#include "base/table.h"

/* A line of the method itself, or of one of its inlined calls. */
struct jitscope_java_position {
    uint32_t call;
    uint32_t line;
};

struct jitscope_java_rows {
    JITSCOPE_ARRAY(struct jitscope_line) rows;
    JITSCOPE_ARRAY(struct jitscope_inline_call) calls;
    struct jitscope_table call_numbers; /* by a hash of the caller's position and the callee */
    struct jitscope_java_position last;
    uint32_t end;
    bool failed; /* memory ran out */
};

void jitscope_java_rows_free(struct jitscope_java_rows *rows);

/* Returns the number of a call, of which only the name, file and line are given. One callee always has the
   same pointer for its name, and the texts are borrowed. */
uint32_t jitscope_java_rows_call(struct jitscope_java_rows *rows, struct jitscope_java_position caller,
                                 struct jitscope_inline_call callee);

/* Describes the code from the last `end` up to this one, which lies further on. If the code is coarse and
   ends in a call, `call_size` is that instruction's; otherwise it is 0. */
void jitscope_java_rows_add(struct jitscope_java_rows *rows, uint32_t end, uint32_t call_size,
                            struct jitscope_java_position position);

/* Lends the rows and calls to the description of code that is `size` bytes long. Returns 0 or -ENOMEM. */
int jitscope_java_rows_finish(struct jitscope_java_rows *rows, uint64_t size, struct jitscope_code *code);

#endif
