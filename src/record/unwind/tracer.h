/* Works out a frame rule for x86-64 code that has no unwind data, by following its instructions to a return.
 *
 * This is what gets a stack through a prologue, a leaf with no frame, or one of Python's trampolines.
 */
#ifndef JITSCOPE_RECORD_UNWIND_TRACER_H
#define JITSCOPE_RECORD_UNWIND_TRACER_H

#include "object/frame_rule.h"

struct jitscope_code_reader {
    /* Returns how many of the bytes it could read. */
    size_t (*read)(void *context, uint64_t address, uint8_t *bytes, size_t size);
    void *context;
};

enum jitscope_trace_result {
    JITSCOPE_TRACE_FAILED,
    JITSCOPE_TRACE_RETURNS,
    /* The code goes on by `jmp *%rcx`, as V8's bytecode handlers do. The rule holds if the return address
       that it gives follows a `call *%rcx`. */
    JITSCOPE_TRACE_DISPATCHES,
};

struct jitscope_tracer;

/* NULL if Capstone was built without x86. */
struct jitscope_tracer *jitscope_tracer_create(void);
void jitscope_tracer_destroy(struct jitscope_tracer *tracer);

/* `*allowance` is how many instructions it may decode, and is counted down. */
enum jitscope_trace_result jitscope_tracer_run(struct jitscope_tracer *tracer,
                                               const struct jitscope_code_reader *reader, uint64_t address,
                                               size_t *allowance, struct jitscope_frame_rule *rule_out);

#endif
