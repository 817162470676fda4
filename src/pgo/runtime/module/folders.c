/* The folders that are made for a module's profile. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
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

__attribute__((weak)) void __llvm_profile_recursive_mkdir(char *path) {
    char *slash = strrchr(path, '/');
    if (!slash)
        return;
    *slash = 0;
    bool exists = access(path, F_OK) == 0;
    *slash = '/';
    if (!exists)
        jitscope_file_make_parents(path, __llvm_profile_get_dir_mode());
}
