/* Describes the code of JavaScript functions in each tier: names, lines and inlined calls. */
#ifndef JITSCOPE_PROFILER_VM_V8_JAVASCRIPT_H
#define JITSCOPE_PROFILER_VM_V8_JAVASCRIPT_H

#include "profiler/vm/v8/code.h"
#include "profiler/vm/v8/function.h"

struct jitscope_v8_javascript {
    struct jitscope_v8_heap *heap;
    struct jitscope_v8_scripts scripts;
    struct jitscope_v8_bytecode_sizes bytecode_sizes;
};

/* These two fail if what was sighted belongs to other code. */
bool jitscope_v8_javascript_read_bytecode(struct jitscope_v8_javascript *javascript, uint64_t bytecode,
                                          struct jitscope_v8_sighting sighting,
                                          struct jitscope_v8_code *code_out);
/* Completes what jitscope_v8_code_find gave. */
bool jitscope_v8_javascript_describe(struct jitscope_v8_javascript *javascript,
                                     const struct jitscope_v8_object *object,
                                     const struct jitscope_buffer *bytes,
                                     struct jitscope_v8_sighting sighting, struct jitscope_v8_code *code);

/* Where the closure's baseline code starts; 0 if it has none. */
uint64_t jitscope_v8_javascript_find_baseline(struct jitscope_v8_javascript *javascript, uint64_t closure);

#endif
