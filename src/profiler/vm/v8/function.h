/* What V8 calls a SharedFunctionInfo: a function as it is written, whatever closures are made of it. */
#ifndef JITSCOPE_PROFILER_VM_V8_FUNCTION_H
#define JITSCOPE_PROFILER_VM_V8_FUNCTION_H

#include "profiler/vm/v8/positions.h"
#include "profiler/vm/v8/scripts.h"

/* Where it has its bytecode or its baseline code. */
enum { JITSCOPE_V8_SHARED_DATA = 8 };

/* Where a feedback vector points to its function. */
enum { JITSCOPE_V8_FEEDBACK_SHARED = 24 };

/* What a frame held when it was sampled. Any but the time may be 0. */
struct jitscope_v8_sighting {
    uint64_t time;
    uint64_t closure;      /* often young, so that it is overwritten within milliseconds */
    uint64_t feedback;     /* lasts longer, but only a function that has run for a while has one */
    uint64_t closure_slot; /* on the stack, where the collector keeps it up to date while the frame lasts */
};

struct jitscope_v8_function {
    char *name;                              /* to be freed */
    const struct jitscope_v8_script *script; /* NULL if it has none */
    uint64_t script_address, script_id;
    struct jitscope_v8_place place;   /* of its parameters, as in V8's own profiles */
    struct jitscope_vm_origin origin; /* which borrows the script */
    struct jitscope_v8_position call; /* if it was inlined; for the caller to set */
};

bool jitscope_v8_function_of_closure(struct jitscope_v8_heap *heap, uint64_t closure,
                                     struct jitscope_v8_object *shared_out);

/* Finds the function of a frame that runs this bytecode, which does not point to it. */
bool jitscope_v8_function_of_bytecode(struct jitscope_v8_heap *heap,
                                      const struct jitscope_v8_object *bytecode,
                                      struct jitscope_v8_sighting sighting,
                                      struct jitscope_v8_object *shared_out);

/* Given its data, or that of its baseline code. */
bool jitscope_v8_function_find_bytecode(struct jitscope_v8_heap *heap, uint64_t data,
                                        struct jitscope_v8_object *bytecode_out);

bool jitscope_v8_function_read(struct jitscope_v8_heap *heap, struct jitscope_v8_scripts *scripts,
                               const struct jitscope_v8_object *shared,
                               struct jitscope_v8_function *function_out);

#endif
