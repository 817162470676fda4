/* Works out a frame rule for x86-64 code that has no unwind data, by following its instructions to a return.
 *
 * This is what gets a stack through a prologue, a leaf with no frame, or one of Python's trampolines.
 */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_LOOKAHEAD_H
#define JITSCOPE_PROFILER_ARCH_X86_64_LOOKAHEAD_H

#include "profiler/model/code_view.h"

enum jitscope_outlook {
    JITSCOPE_OUTLOOK_UNKNOWN,
    JITSCOPE_OUTLOOK_RETURNS,
    /* The code goes on by `jmp *%rcx`, as V8's bytecode handlers do. The rule holds if the return address
       that it gives follows a `call *%rcx`. */
    JITSCOPE_OUTLOOK_DISPATCHES,
};

struct jitscope_lookahead;

struct jitscope_lookahead *jitscope_lookahead_create(void);
void jitscope_lookahead_destroy(struct jitscope_lookahead *lookahead);

/* `*allowance` is how many instructions it may decode, and is counted down. */
enum jitscope_outlook jitscope_lookahead_run(struct jitscope_lookahead *lookahead,
                                             const struct jitscope_code_view *view, uint64_t address,
                                             size_t *allowance, struct jitscope_frame_rule *rule_out);

#endif
