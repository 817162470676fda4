#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "pgo/runtime/module/interface.h"

/* The folder, with its last slash. The result lasts until the next call. */
const char *__llvm_profile_get_path_prefix(void) {
    static char prefix[PATH_MAX];
    const char *path = __llvm_profile_get_filename(), *slash = strrchr(path, '/');
    snprintf(prefix, sizeof prefix, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);
    if (*path)
        free((char *)path);
    return prefix;
}
