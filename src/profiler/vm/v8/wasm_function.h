/* Describes the code of one WebAssembly function, with the functions that were inlined into it. */
#ifndef JITSCOPE_PROFILER_VM_V8_WASM_FUNCTION_H
#define JITSCOPE_PROFILER_VM_V8_WASM_FUNCTION_H

#include "profiler/arch/arch.h"
#include "profiler/vm/v8/code.h"
#include "profiler/vm/v8/wasm_module.h"

struct jitscope_v8_wasm_function {
    struct jitscope_v8_heap *heap;
    const struct jitscope_arch *arch;
    const struct jitscope_wasm_module *names;
    const struct jitscope_v8_object *object; /* its WasmCode */
    const struct jitscope_buffer *bytes;
    uint32_t index;
    bool is_optimised;
};

bool jitscope_v8_wasm_function_describe(const struct jitscope_v8_wasm_function *function,
                                        struct jitscope_v8_code *code);

#endif
