/* Public structs that start with their size. */
#ifndef JITSCOPE_BASE_SIZED_H
#define JITSCOPE_BASE_SIZED_H

#include <stddef.h>

#include "base/error.h"

/* Copies a caller's struct, from whatever release, into one of ours. Fields that the caller lacks become
 * zero. Returns 0, -EINVAL, or -E2BIG if it uses fields that we lack. */
int jitscope_sized_copy(void *ours, size_t our_size, const void *theirs, struct jitscope_error *error);

/* The same for options, where NULL stands for all defaults. On failure ours are all defaults too. */
int jitscope_sized_copy_options(void *ours, size_t our_size, const void *theirs,
                                struct jitscope_error *error);

#endif
