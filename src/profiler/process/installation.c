#include "profiler/process/installation.h"

#include <libgen.h>
#include <unistd.h>

#include "base/must.h"

char *jitscope_installation_find(const char *name) {
    static const char *const folders[] = {"lib/jitscope", JITSCOPE_LIBRARIES_FROM_PROGRAMS "/jitscope"};
    char *program = realpath("/proc/self/exe", NULL), *found = NULL;
    const char *programs = program ? dirname(program) : NULL;
    for (size_t i = 0; programs && !found && i < JITSCOPE_COUNT_OF(folders); i++) {
        char *path = jitscope_must_format("%s/%s/%s", programs, folders[i], name);
        found = access(path, R_OK) == 0 ? realpath(path, NULL) : NULL;
        free(path);
    }
    free(program);
    return found;
}
