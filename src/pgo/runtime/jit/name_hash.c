/* The build links this file with libmd's MD5 and hides that, so that the archive needs no other. */
#include "pgo/runtime/jit/name_hash.h"

#include <endian.h>
#include <md5.h>
#include <string.h>

uint64_t jitscope_name_hash(const char *name, size_t size) {
    MD5_CTX context;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)name, size);
    MD5Final(digest, &context);
    uint64_t hash;
    memcpy(&hash, digest, sizeof hash);
    return le64toh(hash);
}
