/* LLVM knows a function by the first 64 bits of its name's MD5. This hashes many names at once. */
#ifndef JITSCOPE_FORMAT_PGO_NAME_HASHES_H
#define JITSCOPE_FORMAT_PGO_NAME_HASHES_H

#include <stddef.h>
#include <stdint.h>

struct jitscope_hashed_name {
    const char *text; /* with no NUL after it */
    size_t size;
    uint64_t hash;
};

/* Sets the hash of each name. From about 50 names on, that is several times as fast as one at a time. */
void jitscope_names_hash(struct jitscope_hashed_name *names, size_t count);

#endif
