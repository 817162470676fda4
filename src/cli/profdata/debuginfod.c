#include "cli/profdata/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "base/must.h"

#define LIBRARY "libdebuginfod.so.1"

struct debuginfod_client;

/* A process loads a library once. */
static struct {
    struct debuginfod_client *(*begin)(void);
    int (*find_debuginfo)(struct debuginfod_client *client, const unsigned char *id, int size,
                          char **path_out);
    void (*end)(struct debuginfod_client *client);
} library;

static bool bind_function(void *handle, const char *name, void *function_out) {
    void *address = dlsym(handle, name);
    memcpy(function_out, &address, sizeof address);
    return address;
}

int jitscope_debuginfod_load(struct jitscope_error *error) {
    void *handle = dlopen(LIBRARY, RTLD_NOW);
    if (handle && bind_function(handle, "debuginfod_begin", &library.begin) &&
        bind_function(handle, "debuginfod_find_debuginfo", &library.find_debuginfo) &&
        bind_function(handle, "debuginfod_end", &library.end))
        return 0;
    return jitscope_error_set(error, -ENOENT, "--debuginfod needs elfutils' libdebuginfod; install it: %s",
                              dlerror());
}

int jitscope_debuginfod_fetch(const char *build_id, struct jitscope_error *error, char **path_out) {
    struct debuginfod_client *client = jitscope_must_have(library.begin());
    /* A size of 0 stands for an id in hexadecimal. */
    int fd = library.find_debuginfo(client, (const unsigned char *)build_id, 0, path_out);
    library.end(client);
    if (fd == -ENOSYS)
        return jitscope_error_set(error, fd, "DEBUGINFOD_URLS names no server");
    if (fd < 0)
        return jitscope_error_set(error, fd, "no server in DEBUGINFOD_URLS gave it: %s", strerror(-fd));
    close(fd);
    return 0;
}
