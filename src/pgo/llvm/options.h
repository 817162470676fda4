/* Keeping what is lent in the option structs of <jitscope/llvm.h>. */
#ifndef JITSCOPE_PGO_LLVM_OPTIONS_H
#define JITSCOPE_PGO_LLVM_OPTIONS_H

#include <errno.h>
#include <string.h>

/* Copies a text that may be NULL. Returns 0 or -ENOMEM. */
static inline int jitscope_llvm_keep_text(const char *text, char **copy_out) {
    *copy_out = text ? strdup(text) : NULL;
    return text && !*copy_out ? -ENOMEM : 0;
}

#endif
