/* The patterns of LLVM_PROFILE_FILE. docs/compiler-rt.md lists them. */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_FILE_NAME_H
#define JITSCOPE_PGO_RUNTIME_MODULE_FILE_NAME_H

#include <sys/types.h>

#include "base/error.h"
#include "pgo/runtime/module/counts/sections.h"

#define JITSCOPE_DEFAULT_PROFILE_NAME "default.profraw"

struct jitscope_file_pattern {
    bool continuous;
    unsigned long pool_size; /* 0 without %m */
};

struct jitscope_file_pattern jitscope_file_pattern_read(const char *pattern);

/* Returns false, with a warning, if the pattern asks for something that does not exist. */
bool jitscope_file_pattern_check(const char *pattern, const struct jitscope_sections *sections,
                                 struct jitscope_error *error);

/* What a name is made from. */
struct jitscope_file_name {
    char *pattern;
    char *temporary_folder; /* as it was at first, since programs clear their environment */
    pid_t pid;
    unsigned long pool_size;
    bool continuous;
};

/* Replaces the name's parts with copies. Fails with -ENOMEM, and then leaves the name without a pattern. */
int jitscope_file_name_set(struct jitscope_file_name *name, const char *pattern, bool continuous);

/* Gives a path to be freed, or fails with -ENOMEM. With `unshared`, or for runs that cannot be added up, %m
 * gives a name of the process's own, beside those of the pool. */
int jitscope_file_name_expand(const struct jitscope_file_name *name, const struct jitscope_sections *sections,
                              bool unshared, char **path_out);

#endif
