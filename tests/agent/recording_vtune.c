/* A collector for Intel's real client library, which prints each event as JSON. */
#define INTEL_NO_MACRO_BODY
#include <ittnotify.h>
#include <jitprofiling.h>
#include <stdio.h>

static void print_method(const char *name, const void *address, unsigned size, const char *file,
                         const LineNumberInfo *lines, unsigned line_count) {
    printf("\"name\": \"%s\", \"address\": %zu, \"size\": %u, \"file\": \"%s\", \"lines\": [", name,
           (size_t)address, size, file ? file : "");
    for (unsigned i = 0; i < line_count; i++)
        printf("%s[%u, %u]", i ? ", " : "", lines[i].Offset, lines[i].LineNumber);
    puts("]}");
}

unsigned Initialize(void) {
    return iJIT_SAMPLING_ON;
}

unsigned NotifyEvent(unsigned event, void *data) {
    if (event == iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2) {
        const iJIT_Method_Load_V2 *method = data;
        printf("{\"call\": \"load\", \"id\": %u, \"module\": \"%s\", ", method->method_id,
               method->module_name ? method->module_name : "");
        print_method(method->method_name, method->method_load_address, method->method_size,
                     method->source_file_name, method->line_number_table, method->line_number_size);
    } else if (event == iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED) {
        const iJIT_Method_Inline_Load *inlined = data;
        printf("{\"call\": \"inline\", \"id\": %u, \"parent\": %u, ", inlined->method_id,
               inlined->parent_method_id);
        print_method(inlined->method_name, inlined->method_load_address, inlined->method_size,
                     inlined->source_file_name, inlined->line_number_table, inlined->line_number_size);
    } else if (event == iJVM_EVENT_TYPE_METHOD_UNLOAD_START) {
        printf("{\"call\": \"unload\", \"id\": %u}\n", *(const unsigned *)data);
    } else {
        printf("{\"call\": %u}\n", event);
    }
    return 1;
}

const char *__itt_api_version(void) {
    return "recording";
}

static void print_module(const char *call, const __itt_module_object *module) {
    printf("{\"call\": \"%s\", \"name\": \"%s\", \"type\": %d, \"magic\": \"%.3s\", \"size\": %zu, "
           "\"sections\": [",
           call, module->module_name, module->module_type, (const char *)module->module_buffer + 1,
           module->module_size);
    for (size_t i = 0; i < module->section_number; i++) {
        const __itt_section_info *section = &module->section_array[i];
        printf("%s[\"%s\", %d, %zu, %zu, %zu, %zu]", i ? ", " : "", section->name, section->type,
               section->flags, (size_t)section->start_addr, section->size, section->file_offset);
    }
    puts("]}");
}

void __itt_module_load_with_sections(__itt_module_object *module_obj) {
    print_module("module_load", module_obj);
}

void __itt_module_unload_with_sections(__itt_module_object *module_obj) {
    print_module("module_unload", module_obj);
}
