/* Builds a compiled Java method's line rows and inlined calls, for the JVMTI agent and for the reader of
 * HotSpot. Set the first three members, and zero the rest.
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

struct jitscope_java_scope {
    uint32_t end;       /* of the code that it describes */
    uint32_t call_size; /* if that ends in a call; otherwise 0 */
    struct jitscope_java_position position;
    const void *method; /* the innermost, for `read_opcode`; NULL if it is not known */
    uint32_t bytecode_index;
};

struct jitscope_java_rows {
    bool is_coarse;
    void *context;
    uint8_t (*read_opcode)(void *context, const void *method, uint32_t bytecode_index); /* 0 if it cannot */

    JITSCOPE_ARRAY(struct jitscope_java_scope) scopes;
    JITSCOPE_ARRAY(struct jitscope_line) rows;
    JITSCOPE_ARRAY(struct jitscope_inline_call) calls;
    struct jitscope_table call_numbers; /* by a hash of the caller's position and the callee */
    uint32_t end;                       /* that of the last scope */
    bool failed;                        /* memory ran out */
};

void jitscope_java_rows_free(struct jitscope_java_rows *rows);

/* Returns the number of a call, of which only the name, file and line are given. One callee always has the
   same pointer for its name, and the texts are borrowed. */
uint32_t jitscope_java_rows_call(struct jitscope_java_rows *rows, struct jitscope_java_position caller,
                                 struct jitscope_inline_call callee);

/* Its end lies beyond the last one. */
void jitscope_java_rows_add(struct jitscope_java_rows *rows, struct jitscope_java_scope scope);

/* Lends the rows and calls to the description of code that is `size` bytes long. Returns 0 or -ENOMEM. */
int jitscope_java_rows_finish(struct jitscope_java_rows *rows, uint64_t size, struct jitscope_code *code);

#endif
