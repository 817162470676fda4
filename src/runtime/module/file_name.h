/* The patterns of LLVM_PROFILE_FILE. docs/compiler-rt.md lists them. */
#ifndef JITSCOPE_RUNTIME_MODULE_FILE_NAME_H
#define JITSCOPE_RUNTIME_MODULE_FILE_NAME_H

#include <sys/types.h>

#include "base/error.h"
#include "runtime/module/sections.h"

struct jitscope_file_pattern {
    bool continuous;
    unsigned long pool_size; /* 0 without %m */
};

struct jitscope_file_pattern jitscope_file_pattern_read(const char *pattern);

/* Gives a path to be freed. With `unshared`, or for runs that cannot be added up, %m gives a name of this
 * process's own, beside those of the pool. Fails with -EINVAL if something that the pattern asks for does not
 * exist, or with -ENOMEM. */
int jitscope_file_pattern_expand(const char *pattern, const struct jitscope_sections *sections, bool unshared,
                                 struct jitscope_error *error, char **path_out);

/* Makes the folders that lead to `path`. A failure shows when the file is opened. */
void jitscope_file_make_parents(char *path, mode_t mode);

#endif
