/* The collector's side of ITT's module API. The layouts are those of ittapi's ittnotify.h and
 * ittnotify_config.h. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#include <jitscope/object.h>

#include "base/file.h"
#include "collector/host.h"

enum { SHORTEST_DIGEST = 16 };

struct api_row {
    const char *name; /* NULL ends the table */
    void **function;
    void *first_call_stub;
    void *when_unused;
    int group;
};

/* The start of a client's __itt_global. */
struct client {
    unsigned char magic[8];
    unsigned long version[3];
    long initialisation[3];
    pthread_mutex_t mutex;
    void *library;
    void *error_handler;
    const char **path;
    struct api_row *api;
};

struct section {
    const char *name;
    int type;
    size_t flags; /* LLVM puts ELF's flags here, not Intel's; the object's own headers are used instead */
    void *address;
    size_t size;
    size_t file_offset;
};

struct module {
    unsigned version; /* LLVM leaves it 0 */
    uint64_t id[3];
    int type;
    const char *name; /* a path, if there are no bytes */
    const void *bytes;
    size_t size;
    const struct section *sections;
    size_t section_count;
};

void __itt_api_init(struct client *client, int groups);

/* Every program that uses TBB or OpenMP loads this collector. Only those that report a module get
   libjitscope-object, with elfutils and the compression libraries that it brings. */
static __typeof__(jitscope_object_load) *find_object_load(void) {
    void *library = dlopen(JITSCOPE_OBJECT_LIBRARY, RTLD_NOW);
    return library ? dlsym(library, "jitscope_object_load") : NULL;
}

static uint64_t key_of(const struct module *module) {
    uint64_t name = module->name ? jitscope_hash_text(module->name) : 0;
    bool has_id = module->id[0] || module->id[1] || module->id[2];
    return has_id ? jitscope_hash_bytes(module->id, sizeof module->id) : name;
}

/* LLVM names a module by a hash of its bytes, which would only scatter a report's functions. */
static const char *telling_name(const char *name) {
    size_t digits = name ? strspn(name, "0123456789abcdef") : 0;
    return digits >= SHORTEST_DIGEST && !name[digits] ? NULL : name;
}

/* A collector may not print. The recorder can, and finds the same fault in the same bytes. */
static void let_recorder_explain(struct jitscope_agent *agent, const struct jitscope_object *object,
                                 const char *name) {
    struct jitscope_image image = {.struct_size = sizeof image,
                                   .key = object->key,
                                   .digest = name && *name ? name : "a module",
                                   .bytes = object->bytes,
                                   .size = object->size};
    if (jitscope_agent_sinks(agent) == JITSCOPE_SINK_RUN && jitscope_image_load(agent, &image) == 0)
        jitscope_image_unload(agent, image.key);
}

static void report(struct jitscope_agent *agent, const struct module *module, const void *bytes,
                   size_t size) {
    size_t count = module->sections ? module->section_count : 0;
    __typeof__(jitscope_object_load) *object_load = find_object_load();
    struct jitscope_section *sections =
        object_load && count <= size ? calloc(count + 1, sizeof *sections) : NULL;
    if (!sections)
        return;
    for (size_t i = 0; i < count; i++)
        sections[i] = (struct jitscope_section){.name = module->sections[i].name,
                                                .address = (uintptr_t)module->sections[i].address,
                                                .file_offset = module->sections[i].file_offset};
    struct jitscope_object object = {.struct_size = sizeof object,
                                     .key = key_of(module),
                                     .bytes = bytes,
                                     .size = size,
                                     .sections = sections,
                                     .section_count = count,
                                     .module = telling_name(module->name)};
    jitscope_image_unload(agent, object.key); /* an id may be used again with no unload between */
    if (object_load(agent, &object, NULL) < 0)
        let_recorder_explain(agent, &object, module->name);
    free(sections);
}

static void load_module(const struct module *module) {
    struct jitscope_agent *agent = jitscope_host_agent();
    if (!module || !jitscope_agent_wants(agent))
        return;
    int saved_errno = errno;
    struct jitscope_input file;
    if (module->bytes) {
        report(agent, module, module->bytes, module->size);
    } else if (module->name && jitscope_input_open(module->name, NULL, &file) == 0) {
        report(agent, module, file.data, file.size);
        jitscope_input_close(&file);
    }
    errno = saved_errno;
}

static void unload_module(const struct module *module) {
    if (module)
        jitscope_image_unload(jitscope_host_agent(), key_of(module));
}

/* All other functions are left as they would be with no collector. */
void __itt_api_init(struct client *client, int groups) {
    (void)groups;
    for (const struct api_row *row = client->api; row->name; row++) {
        if (strcmp(row->name, "__itt_module_load_with_sections") == 0)
            *row->function = load_module;
        else if (strcmp(row->name, "__itt_module_unload_with_sections") == 0)
            *row->function = unload_module;
        else
            *row->function = row->when_unused;
    }
}
