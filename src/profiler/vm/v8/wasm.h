/* The code that V8 compiles from WebAssembly.
 *
 * It lies outside the heap, and is listed in C++ objects for which V8 exports no offsets. Their members are
 * libstdc++'s maps and vectors, which are recognised by their shape and by pointers that lead back.
 */
#ifndef JITSCOPE_PROFILER_VM_V8_WASM_H
#define JITSCOPE_PROFILER_VM_V8_WASM_H

#include "base/table.h"
#include "profiler/arch/arch.h"
#include "profiler/vm/v8/code.h"
#include "profiler/vm/v8/wasm_module.h"

/* Zero it to start. */
struct jitscope_v8_wasm {
    uint64_t spaces;              /* the map from addresses to modules, once it has been found */
    struct jitscope_table starts; /* of code that was seen in a list, by its WasmCode */
    struct {
        uint64_t identity;
        struct jitscope_wasm_module names;
    } modules[8];
    size_t module_count; /* ever read */
};

void jitscope_v8_wasm_free(struct jitscope_v8_wasm *wasm);

/* Looks for `spaces`, given an address that may be WebAssembly's. It takes a few milliseconds. */
bool jitscope_v8_wasm_discover(struct jitscope_v8_wasm *wasm, const struct jitscope_vm_subject *subject,
                               uint64_t address);

bool jitscope_v8_wasm_read(struct jitscope_v8_wasm *wasm, struct jitscope_v8_heap *heap,
                           const struct jitscope_arch *arch, uint64_t address,
                           struct jitscope_v8_code *code_out);

/* From V8 13 on, the wrappers through which WebAssembly calls JavaScript belong to no module. This describes
   the bytes around an address that is known to be in one. */
bool jitscope_v8_wasm_read_import_wrapper(struct jitscope_v8_heap *heap, uint64_t address,
                                          struct jitscope_v8_code *code_out);

#endif
