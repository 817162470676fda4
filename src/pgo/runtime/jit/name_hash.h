/* LLVM's hash of a function's name: the first 8 bytes of its MD5. */
#ifndef JITSCOPE_PGO_RUNTIME_JIT_NAME_HASH_H
#define JITSCOPE_PGO_RUNTIME_JIT_NAME_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t jitscope_name_hash(const char *name, size_t size);

#endif
