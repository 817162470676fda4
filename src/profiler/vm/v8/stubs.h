/* Describes the code in V8's heap that is no function's: regular expressions, wrappers and trampolines. */
#ifndef JITSCOPE_PROFILER_VM_V8_STUBS_H
#define JITSCOPE_PROFILER_VM_V8_STUBS_H

#include "profiler/model/machine_frame.h"
#include "profiler/vm/v8/builtins.h"
#include "profiler/vm/v8/code.h"

/* These complete what jitscope_v8_code_find gave. */
bool jitscope_v8_stubs_describe_regexp(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *object,
                                       const struct jitscope_buffer *bytes,
                                       const struct jitscope_stack_copy *stack, uint64_t stack_pointer,
                                       struct jitscope_v8_code *code);
bool jitscope_v8_stubs_describe(struct jitscope_v8_heap *heap, const struct jitscope_v8_builtins *builtins,
                                const struct jitscope_v8_object *object, const struct jitscope_buffer *bytes,
                                struct jitscope_v8_code *code);

#endif
