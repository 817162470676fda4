/* The one place that goes round LLVM-C, which can hand LLVM a listener but cannot define one, and can set a
 * fast-math flag but cannot clear it.
 *
 * These structs are laid out as the Itanium C++ ABI lays out two of LLVM's abstract classes, whose virtual
 * functions are the same in LLVM 14 to 22. */
#ifndef JITSCOPE_PGO_LLVM_CXX_ABI_H
#define JITSCOPE_PGO_LLVM_CXX_ABI_H

#include <jitscope/llvm.h>
#include <jitscope/object.h>
#include <llvm/Config/llvm-config.h>
#include <stdbool.h>

/* An llvm::JITEventListener, which MCJIT and ORC's RuntimeDyld layer take. */
struct jitscope_cxx_listener {
    const void *virtual_functions;
    /* `object` has its bytes and sections filled in, or is NULL if memory ran out. */
    void (*loaded)(void *context, uint64_t key, const struct jitscope_object *object);
    void (*freeing)(void *context, uint64_t key);
    void *context;
};

/* Fill in the callbacks first. The listener must outlive the engine. */
void jitscope_cxx_listen_to_mcjit(struct jitscope_cxx_listener *listener, LLVMExecutionEngineRef engine);
void jitscope_cxx_listen_to_layer(struct jitscope_cxx_listener *listener, LLVMOrcObjectLayerRef layer);

#if LLVM_VERSION_MAJOR < 18
/* False for a class derived from that layer's, too. */
bool jitscope_cxx_is_runtime_dyld(LLVMOrcObjectLayerRef layer);
#endif

/* Fast-math flags. The first takes a sum or a product, and the second any instruction. */
bool jitscope_cxx_allows_contraction(LLVMValueRef instruction);
void jitscope_cxx_clear_fast_math(LLVMValueRef instruction);

/* An llvm::MemoryBuffer with another's bytes, which says when LLVM has finished with it. */
struct jitscope_cxx_buffer {
    const void *virtual_functions;
    const char *start, *end;
    void (*deleted)(struct jitscope_cxx_buffer *buffer);
};

/* Fill in the callback first. `contents` must last until it is called. */
LLVMMemoryBufferRef jitscope_cxx_wrap_buffer(struct jitscope_cxx_buffer *buffer,
                                             LLVMMemoryBufferRef contents);

#endif
