/* A JIT that knows only Intel's ittapi, and sends it what no packaged program does.
 * usage: intel_client methods | module FILE OFFSET SIZE | module-path FILE OFFSET SIZE
 * OFFSET and SIZE are those of the object's .text, which starts with a function that takes a count. */
#include <ittnotify.h>
#include <jitprofiling.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "workloads/toy_jit.h"

enum { MILLISECONDS = 40, HALF = TOY_SIZE / 2, QUARTER = TOY_SIZE / 4, LARGEST_OBJECT = 1 << 16 };

/* The loop lies between bytes 80 and 100. */
static LineNumberInfo lines[] = {{80, 1}, {100, 5}, {TOY_SIZE, 9}};

static void notify(iJIT_JVM_EVENT event, void *data) {
    toy_require(iJIT_NotifyEvent(event, data) == 1, "iJIT_NotifyEvent");
}

static uint8_t *new_function(void) {
    uint8_t *code = toy_allocate(NULL, 1);
    toy_generate(code);
    return code;
}

static iJIT_Method_Load method_at(uint8_t *code, const char *name) {
    return (iJIT_Method_Load){.method_id = iJIT_GetNewMethodID(),
                              .method_name = (char *)name,
                              .method_load_address = code,
                              .method_size = TOY_SIZE,
                              .line_number_size = sizeof lines / sizeof *lines,
                              .line_number_table = lines,
                              .source_file_name = (char *)"one.src"};
}

static void load_each_version(void) {
    iJIT_Method_Load first = method_at(new_function(), "version1");
    notify(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &first);
    toy_run_for(first.method_load_address, MILLISECONDS);

    iJIT_Method_Load_V2 second = {iJIT_GetNewMethodID(),
                                  (char *)"version2",
                                  new_function(),
                                  TOY_SIZE,
                                  first.line_number_size,
                                  lines,
                                  NULL,
                                  (char *)"two.src",
                                  (char *)"engine2"};
    notify(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2, &second);
    toy_run_for(second.method_load_address, MILLISECONDS);

    iJIT_Method_Load_V3 third = {iJIT_GetNewMethodID(),
                                 (char *)"version3",
                                 new_function(),
                                 TOY_SIZE,
                                 first.line_number_size,
                                 lines,
                                 NULL,
                                 (char *)"three.src",
                                 (char *)"engine3",
                                 iJIT_CA_64};
    notify(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3, &third);
    toy_run_for(third.method_load_address, MILLISECONDS);
}

static void load_in_two_pieces(void) {
    iJIT_Method_Load hot = method_at(new_function(), "pieces"), cold = method_at(new_function(), "ignored");
    cold.method_id = hot.method_id;
    notify(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &hot);
    toy_run_for(hot.method_load_address, MILLISECONDS / 2);
    notify(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &cold);
    toy_run_for(cold.method_load_address, MILLISECONDS / 2);
}

static void load_with_inlined_calls(void) {
    uint8_t *code = new_function();
    iJIT_Method_Load host = method_at(code, "host");
    LineNumberInfo outer_line = {HALF, 20}, inner_line = {QUARTER, 30};
    iJIT_Method_Inline_Load outer = {iJIT_GetNewMethodID(), host.method_id, (char *)"outer",
                                     code + QUARTER,        HALF,           1,
                                     &outer_line,           NULL,           (char *)"outer.src"};
    iJIT_Method_Inline_Load inner = {iJIT_GetNewMethodID(),
                                     outer.method_id,
                                     (char *)"inner",
                                     code + QUARTER,
                                     QUARTER,
                                     1,
                                     &inner_line,
                                     NULL,
                                     (char *)"inner.src"};
    notify(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &host);
    notify(iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED, &inner);
    notify(iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED, &outer);
    toy_run_for(code, MILLISECONDS);
}

static void change_one_place(void) {
    uint8_t *code = new_function();
    iJIT_Method_Load before = method_at(code, "before"), after = method_at(code, "after");
    notify(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &before);
    toy_run_for(code, MILLISECONDS);
    notify(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &after);
    notify(iJVM_EVENT_TYPE_METHOD_UPDATE,
           &(iJIT_Method_Load){.method_id = after.method_id, .method_load_address = code, .method_size = 1});
    notify(iJVM_EVENT_TYPE_METHOD_UPDATE_V2, &(iJIT_Method_Update){code + 1, 1, iJIT_CT_CODE, NULL});
    toy_run_for(code, MILLISECONDS);
    notify(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &after);
    toy_run_for(code, MILLISECONDS);
}

static void report_methods(void) {
    if (iJIT_IsProfilingActive() != iJIT_SAMPLING_ON) {
        puts("off");
        return;
    }
    load_each_version();
    load_in_two_pieces();
    load_with_inlined_calls();
    change_one_place();
    notify(iJVM_EVENT_TYPE_SHUTDOWN, NULL);
}

static void report_module(char *path, size_t offset, size_t size, bool by_path) {
    static uint8_t bytes[LARGEST_OBJECT];
    FILE *file = fopen(path, "rb");
    toy_require(file, path);
    size_t file_size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    uint8_t *code = toy_allocate(NULL, size / TOY_SIZE + 1);
    memcpy(code, bytes + offset, size);

    __itt_section_info text = {".text", itt_section_type_text, __itt_section_exec, code, size, offset};
    __itt_module_object module = {.version = 1,
                                  .module_id = __itt_id_make(code, size),
                                  .module_type = __itt_module_type_elf,
                                  .module_name = path,
                                  .module_buffer = by_path ? NULL : bytes,
                                  .module_size = by_path ? 0 : file_size,
                                  .section_array = &text,
                                  .section_number = 1};
    __itt_module_load_with_sections(&module);
    toy_run_for(code, MILLISECONDS);
    __itt_module_unload_with_sections(&module);
    toy_run_for(code, MILLISECONDS);
    /* The rest of the API must stay as it is with no collector. */
    __itt_pause();
    __itt_thread_set_name("client");
}

int main(int argc, char **argv) {
    if (argc == 2)
        report_methods();
    else if (argc == 5)
        report_module(argv[2], strtoul(argv[3], NULL, 0), strtoul(argv[4], NULL, 0),
                      strcmp(argv[1], "module") != 0);
    return argc == 2 || argc == 5 ? EXIT_SUCCESS : EXIT_FAILURE;
}
