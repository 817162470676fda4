/* Generating an object and loading it with RuntimeDyld alone. An engine would add a table of symbols that
 * only grows, and three or more pages for each object. */
#ifndef JITSCOPE_PGO_LLVM_CXX_LOADER_H
#define JITSCOPE_PGO_LLVM_CXX_LOADER_H

#include <stdbool.h>

#include <jitscope/object.h>
#include <llvm-c/Error.h>
#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct jitscope_cxx_object;

struct jitscope_cxx_load {
    LLVMMemoryBufferRef bytes;
    uint64_t (*resolve)(const char *name); /* 0 if unknown */
    bool tells_debuggers;
    const char *symbol; /* to look up */
};

/* The object can have no variables: all of it becomes read-only. */
LLVMErrorRef jitscope_cxx_object_load(const struct jitscope_cxx_load *load, uint64_t *address_out,
                                      struct jitscope_cxx_object **object_out);
void jitscope_cxx_object_unload(struct jitscope_cxx_object *object);

/* Fills in where the sections are. They are lent until the object is unloaded. */
void jitscope_cxx_object_describe(const struct jitscope_cxx_object *object,
                                  struct jitscope_object *description);

#ifdef __cplusplus
}
#endif

#endif
