/* What the unit tests of libjitscope-profile share. Every function asserts that it succeeded. */
#ifndef JITSCOPE_TESTS_PROFILE_SUPPORT_H
#define JITSCOPE_TESTS_PROFILE_SUPPORT_H

#include <stdbool.h>

#include "jitscope/profile.h"
#include "support/unit.h"

#define CORPUS TEST_SOURCE_DIR "/corpus/"
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The caller frees `data`. */
struct bytes {
    void *data;
    size_t size;
};

/* What a profile said. */
struct messages {
    int count;
    char last[1024];
};

/* `messages` may be NULL. */
struct jitscope_profile *create_profile(struct messages *messages);
struct jitscope_profile *load_profile(const char *path, struct messages *messages);

struct bytes read_bytes(const char *path);
struct bytes write_profile(struct jitscope_profile *profile, unsigned flags, unsigned llvm_release);

/* These free their arguments' data. */
void add_and_free(struct jitscope_profile *profile, struct bytes bytes, uint64_t weight);
bool same_and_free(struct bytes a, struct bytes b);

#endif
