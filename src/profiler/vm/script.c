#include "profiler/vm/script.h"

#include <unistd.h>

#include "base/must.h"

enum { MAX_OPEN_MAPS = 128 };

/* Process-wide, as the limit on descriptors is. */
static _Atomic unsigned open_maps;

struct jitscope_vm_script *jitscope_vm_script_create(const char *file, const char *home) {
    struct jitscope_vm_script *script = jitscope_must_allocate(1, sizeof *script);
    script->references = 1;
    script->file = jitscope_must_have(strdup(file));
    script->site.home = jitscope_must_have(strdup(home));
    script->map_fd = -1;
    return script;
}

struct jitscope_vm_script *jitscope_vm_script_retain(struct jitscope_vm_script *script) {
    if (script)
        script->references++;
    return script;
}

void jitscope_vm_script_release(struct jitscope_vm_script *script) {
    if (!script || --script->references > 0)
        return;
    jitscope_vm_script_drop_contents(script);
    free(script->file);
    free(script->site.home);
    free(script->site.working_folder);
    free(script);
}

void jitscope_vm_script_hold_map(struct jitscope_vm_script *script, int fd) {
    if (open_maps >= MAX_OPEN_MAPS) {
        close(fd);
        return;
    }
    open_maps++;
    script->map_fd = fd;
}

void jitscope_vm_script_drop_contents(struct jitscope_vm_script *script) {
    if (script->map_fd >= 0) {
        close(script->map_fd);
        open_maps--;
    }
    free(script->units);
    free(script->map_url);
    script->map_fd = -1;
    script->units = NULL;
    script->map_url = NULL;
}
