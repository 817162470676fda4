/* VTune, through Intel's ittapi: functions go to its JIT Profiling API, and images to its module API.
 *
 * The shutdown event is never sent, since it would also end the reports of other JITs in the process.
 */
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <ittnotify.h>
#include <jitprofiling.h>
#include <stdlib.h>
#include <string.h>

#include "agent/sinks/host.h"
#include "agent/sinks/sink.h"
#include "agent/sinks/vtune_methods.h"
#include "base/table.h"

#define METHODS_VARIABLE "INTEL_JIT_PROFILER64"
#define MODULES_VARIABLE "INTEL_LIBITTNOTIFY64"

enum { MODULE_API_VERSION = 1 };

/* Both tables are by the id of the events. */
struct vtune_sink {
    struct jitscope_table methods;
    struct jitscope_table modules;
};

struct module {
    __itt_module_object object;
    __itt_section_info sections[];
};

/* Whether the variable names a collector that loads and is not our own. It stays loaded for Intel's client.
 */
static bool names_vtune(const char *variable) {
    const char *path = secure_getenv(variable);
    void *library = path && *path ? dlopen(path, RTLD_LAZY) : NULL;
    return library && !jitscope_library_is_collector(library);
}

static bool is_detected(void) {
    return names_vtune(METHODS_VARIABLE);
}

static int unload_code(void *context, const struct jitscope_event *event) {
    struct vtune_sink *sink = context;
    unsigned method = (unsigned)jitscope_table_remove(&sink->methods, event->id);
    if (method)
        jitscope_vtune_method_unload(method);
    return 0;
}

static int load_code(void *context, const struct jitscope_event *event) {
    struct vtune_sink *sink = context;
    if (event->old_ranges)
        unload_code(sink, event);
    unsigned method;
    int result = jitscope_vtune_method_load(event->code, &method);
    return result < 0 ? result : jitscope_table_put(&sink->methods, event->id, method);
}

static __itt_section_info describe_section(const struct jitscope_image_section *section) {
    __itt_section_info info = {.name = section->name,
                               .type =
                                   section->type == SHT_NOBITS ? itt_section_type_bss : itt_section_type_data,
                               .flags = __itt_section_read,
                               .start_addr = (void *)(uintptr_t)section->address,
                               .size = section->size,
                               .file_offset = section->file_offset};
    if (section->flags & SHF_WRITE)
        info.flags |= __itt_section_write;
    if (section->flags & SHF_EXECINSTR) {
        info.flags |= __itt_section_exec;
        info.type = itt_section_type_text;
    }
    return info;
}

static int load_image(void *context, const struct jitscope_event *event) {
    struct vtune_sink *sink = context;
    const struct jitscope_image *image = event->image;
    struct module *module = malloc(sizeof *module + image->section_count * sizeof *module->sections);
    if (!module || jitscope_table_put(&sink->modules, event->id, (uintptr_t)module) < 0) {
        free(module);
        return -ENOMEM;
    }
    for (size_t i = 0; i < image->section_count; i++)
        module->sections[i] = describe_section(&image->sections[i]);
    module->object = (__itt_module_object){.version = MODULE_API_VERSION,
                                           .module_id = __itt_id_make(module, event->id),
                                           .module_type = __itt_module_type_elf,
                                           .module_name = image->digest,
                                           .module_buffer = (void *)image->bytes,
                                           .module_size = image->size,
                                           .section_array = module->sections,
                                           .section_number = image->section_count};
    __itt_module_load_with_sections(&module->object);
    return 0;
}

static int unload_image(void *context, const struct jitscope_event *event) {
    struct vtune_sink *sink = context;
    struct module *module = (void *)(uintptr_t)jitscope_table_remove(&sink->modules, event->id);
    if (module)
        __itt_module_unload_with_sections(&module->object);
    free(module);
    return 0;
}

static void forget_all(void *context) {
    struct vtune_sink *sink = context;
    for (size_t i = 0; i < sink->modules.capacity; i++)
        free((void *)(uintptr_t)sink->modules.entries[i].value);
    jitscope_table_free(&sink->modules);
    jitscope_table_free(&sink->methods);
}

static int after_fork(void *context) {
    forget_all(context);
    return JITSCOPE_LISTENER_REPLAY;
}

static int open_sink(const struct jitscope_options *options, struct jitscope_error *error,
                     struct jitscope_listener *listener) {
    (void)options;
    if (!names_vtune(METHODS_VARIABLE) || iJIT_IsProfilingActive() != iJIT_SAMPLING_ON)
        return jitscope_error_set(error, -ENODEV,
                                  "VTune is not collecting: " METHODS_VARIABLE
                                  " does not name its collector, or that is not sampling");
    const char *as_methods = secure_getenv("INTEL_JIT_BACKWARD_COMPATIBILITY");
    if ((as_methods && strcmp(as_methods, "1") == 0) || !names_vtune(MODULES_VARIABLE))
        listener->image_load = NULL;
    return 0;
}

const struct jitscope_sink_type jitscope_vtune_sink = {
    .is_detected = is_detected,
    .context_size = sizeof(struct vtune_sink),
    .open = open_sink,
    .listener = {.name = "the vtune sink",
                 .wants = JITSCOPE_WANT_LINES | JITSCOPE_WANT_INLINES,
                 .code_load = load_code,
                 .code_move = load_code,
                 .code_unload = unload_code,
                 .image_load = load_image,
                 .image_unload = unload_image,
                 .after_fork = after_fork,
                 .close = forget_all},
};
