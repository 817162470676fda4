#include "pgo/runtime/module/folders.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "pgo/runtime/module/interface.h"

/* Process-wide, because LLVM's calls pass no context. */
static unsigned folder_mode = S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH;

/* Weak, because gcov's part of compiler-rt, which a program may link as well, brings its own. */
__attribute__((weak)) void __llvm_profile_set_dir_mode(unsigned mode) {
    folder_mode = mode;
}

__attribute__((weak)) unsigned __llvm_profile_get_dir_mode(void) {
    return folder_mode;
}

void jitscope_file_make_parents(char *path) {
    for (char *slash = strchr(path + strspn(path, "/"), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, __llvm_profile_get_dir_mode());
        *slash = '/';
    }
}

/* The folder, with its last slash. The result lasts until the next call. */
const char *__llvm_profile_get_path_prefix(void) {
    static char prefix[PATH_MAX];
    const char *path = __llvm_profile_get_filename(), *slash = strrchr(path, '/');
    snprintf(prefix, sizeof prefix, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);
    if (*path)
        free((char *)path);
    return prefix;
}
