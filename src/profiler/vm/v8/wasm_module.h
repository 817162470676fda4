/* The names in a WebAssembly module, from the binary form that V8 keeps of it. */
#ifndef JITSCOPE_PROFILER_VM_V8_WASM_MODULE_H
#define JITSCOPE_PROFILER_VM_V8_WASM_MODULE_H

#include "base/array.h"
#include "profiler/vm/subject.h"

#define JITSCOPE_WASM_MAGIC "\0asm\1\0\0"

struct jitscope_wasm_module {
    struct jitscope_vm_span bytes;
    char *title;                           /* stands for a file's name */
    JITSCOPE_ARRAY(uint32_t) name_offsets; /* by the index of the function; 0 for none */
};

void jitscope_wasm_module_read(struct jitscope_wasm_module *module, const struct jitscope_vm_memory *memory,
                               struct jitscope_vm_span bytes);
void jitscope_wasm_module_free(struct jitscope_wasm_module *module);

/* From the name section, or else the exports, or else the index. To be freed. */
char *jitscope_wasm_module_name_function(const struct jitscope_wasm_module *module,
                                         const struct jitscope_vm_memory *memory, uint32_t index);

#endif
