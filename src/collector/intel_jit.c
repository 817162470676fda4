#include "collector/intel_jit.h"

#include <dlfcn.h>
#include <errno.h>

#include "collector/host.h"
#include "format/profiler/code_check.h"

static uint64_t method_key(uint32_t client, uint32_t id) {
    return id ? jitscope_table_pair(client, id) : 0;
}

/* Turns ends into starts. `rows` has room for one more than the method's lines. */
static size_t convert_lines(const struct jitscope_intel_method *method, struct jitscope_line *rows) {
    size_t count = 0;
    uint32_t start = 0;
    for (size_t i = 0; i < method->line_count && start < method->size; i++) {
        if (method->lines[i].end <= start)
            continue;
        rows[count++] = (struct jitscope_line){.offset = start, .line = method->lines[i].line};
        start = method->lines[i].end;
    }
    if (count > 0 && start < method->size)
        rows[count++] = (struct jitscope_line){.offset = start};
    return count;
}

static int add(struct jitscope_methods *methods, uint32_t client, const struct jitscope_intel_method *method,
               struct jitscope_part part) {
    struct jitscope_line *rows = NULL;
    if (method->lines && method->line_count && method->line_count < JITSCOPE_CODE_ROW_LIMIT) {
        if (!(rows = calloc(method->line_count + 1, sizeof *rows)))
            return -ENOMEM;
        part.lines = rows;
        part.line_count = convert_lines(method, rows);
    }
    part.id = method_key(client, method->id);
    part.name = method->name;
    part.address = (uintptr_t)method->address;
    part.size = method->size;
    part.bytes = method->address;
    int result = jitscope_methods_add(methods, &part);
    free(rows);
    return result;
}

static int load(struct jitscope_methods *methods, uint32_t client, const struct jitscope_intel_load *event) {
    return add(methods, client, &event->method,
               (struct jitscope_part){.module = event->class_name, .file = event->file});
}

static int load_v2(struct jitscope_methods *methods, uint32_t client,
                   const struct jitscope_intel_load_v2 *event) {
    const char *module = event->module ? event->module : event->class_name;
    return add(methods, client, &event->method,
               (struct jitscope_part){.module = module, .file = event->file});
}

static int load_inlined(struct jitscope_methods *methods, uint32_t client,
                        const struct jitscope_intel_load_v2 *event) {
    struct jitscope_part part = {.parent = method_key(client, event->method.parent_id), .file = event->file};
    return part.parent ? add(methods, client, &event->method, part) : -EINVAL;
}

static int update_at(struct jitscope_methods *methods, const void *address) {
    const struct jitscope_part *run = jitscope_methods_run_at(methods, (uintptr_t)address);
    return run ? jitscope_methods_update(methods, run->id) : -ENOENT;
}

int jitscope_intel_notify(struct jitscope_methods *methods, uint32_t client, unsigned event,
                          const void *data) {
    /* Other clients in the process may go on, and this one's code may still run. */
    if (event == JITSCOPE_INTEL_SHUTDOWN) {
        jitscope_methods_flush(methods);
        return 0;
    }
    if (!data)
        return -EINVAL;
    switch (event) {
    case JITSCOPE_INTEL_LOAD:
        return load(methods, client, data);
    case JITSCOPE_INTEL_LOAD_V2:
    case JITSCOPE_INTEL_LOAD_V3:
        return load_v2(methods, client, data);
    case JITSCOPE_INTEL_INLINE_LOAD:
        return load_inlined(methods, client, data);
    case JITSCOPE_INTEL_UNLOAD:
        return jitscope_methods_unload(methods, method_key(client, *(const uint32_t *)data));
    case JITSCOPE_INTEL_UPDATE:
        return jitscope_methods_update(methods, method_key(client, *(const uint32_t *)data));
    case JITSCOPE_INTEL_UPDATE_V2:
        return update_at(methods, *(const void *const *)data);
    default:
        return -EINVAL;
    }
}

/* Intel's client is linked into each library that uses it, and every copy counts its ids from the same start.
   So clients are told apart by the file that the call comes from. */
static uint32_t client_at(const void *caller) {
    static _Thread_local const void *last_caller; /* dladdr searches all of a file's symbols */
    static _Thread_local uint32_t last_client;
    if (caller != last_caller) {
        Dl_info file;
        last_client = dladdr(caller, &file) ? (uint32_t)jitscope_hash_u64((uintptr_t)file.dli_fbase) : 0;
        last_caller = caller;
    }
    return last_client;
}

unsigned Initialize(void) {
    return jitscope_agent_wants(jitscope_host_agent()) != 0;
}

unsigned NotifyEvent(unsigned event, void *data) {
    if (!Initialize())
        return 0;
    uint32_t client = client_at(__builtin_return_address(0));
    int result = jitscope_intel_notify(jitscope_host_enter(), client, event, data);
    jitscope_host_leave();
    return result == 0;
}
