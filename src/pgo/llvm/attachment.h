/* The objects that one engine has loaded. */
#ifndef JITSCOPE_PGO_LLVM_ATTACHMENT_H
#define JITSCOPE_PGO_LLVM_ATTACHMENT_H

#include <pthread.h>

#include "base/table.h"
#include "pgo/llvm/cxx_abi.h"

struct jitscope_llvm_attachment {
    struct jitscope_agent *agent;
    struct jitscope_llvm_log log;
    char *module;
    char *tier;
    struct jitscope_cxx_listener listener;

    pthread_mutex_t lock;
    struct jitscope_table objects;                       /* from the engine's key */
    const struct jitscope_llvm_jit_descriptor *gdb_list; /* NULL unless the engine links with JITLink */
    size_t sweep_position;
};

struct jitscope_llvm_object {
    uint64_t key;
    /* With JITLink: part of its debug image, which changes or is unmapped when the object is freed. */
    uintptr_t witness;
    size_t witness_size;
    uint64_t witness_hash;
};

/* Both are called with the lock held. An object with the same key is unloaded first. */
void jitscope_attachment_load(struct jitscope_llvm_attachment *attachment,
                              const struct jitscope_llvm_object *loaded, struct jitscope_object object);
void jitscope_attachment_unload(struct jitscope_llvm_attachment *attachment, uint64_t key);

#endif
