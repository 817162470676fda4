/* <jitscope/object.h>, on the object that the build made of fixtures/kernel.c. */
#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <jitscope/object.h>

#include "base/array.h"
#include "base/file.h"
#include "support/unit.h"

#define TEXT_ADDRESS UINT64_C(0x7e0000000000)

struct fixture {
    struct jitscope_agent *agent;
    struct jitscope_input input;
    uint8_t *bytes;
    struct jitscope_section text;
    struct jitscope_object object;

    size_t live_functions;
    size_t inline_calls;
    size_t with_unwind_data;
    uint64_t text_address;
};

static int note_function(void *context, const struct jitscope_event *event) {
    struct fixture *fixture = context;
    assert_string_equal(event->code->module, "engine");
    assert_string_equal(event->code->tier, "hot");
    fixture->live_functions++;
    fixture->inline_calls += event->code->inline_call_count;
    fixture->with_unwind_data += event->code->eh_frame_size > 0;
    return 0;
}

static int note_unload(void *context, const struct jitscope_event *event) {
    (void)event;
    ((struct fixture *)context)->live_functions--;
    return 0;
}

static int note_image(void *context, const struct jitscope_event *event) {
    for (size_t i = 0; i < event->image->section_count; i++)
        if (strcmp(event->image->sections[i].name, ".text") == 0)
            ((struct fixture *)context)->text_address = event->image->sections[i].address;
    return 0;
}

static int set_up(void **state) {
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    assert_int_equal(jitscope_input_open(KERNEL_OBJECT, NULL, &fixture->input), 0);
    fixture->bytes = memcpy(malloc(fixture->input.size), fixture->input.data, fixture->input.size);
    fixture->text = (struct jitscope_section){.name = ".text", .address = TEXT_ADDRESS};
    fixture->object = (struct jitscope_object){sizeof fixture->object, 1, fixture->bytes, fixture->input.size,
                                               &fixture->text,         1, "engine",       "hot"};

    struct jitscope_listener functions = {sizeof functions, "functions", fixture, .code_load = note_function,
                                          .code_unload = note_unload};
    struct jitscope_listener images = {sizeof images, "images", fixture, .image_load = note_image};
    functions.wants = JITSCOPE_WANT_LINES | JITSCOPE_WANT_INLINES | JITSCOPE_WANT_UNWIND;
    assert_int_equal(jitscope_agent_open(NULL, &fixture->agent), 0);
    assert_int_equal(jitscope_listener_add(fixture->agent, &functions, NULL), 0);
    return jitscope_listener_add(fixture->agent, &images, NULL);
}

static int tear_down(void **state) {
    struct fixture *fixture = *state;
    jitscope_agent_close(fixture->agent);
    jitscope_input_close(&fixture->input);
    free(fixture->bytes);
    free(fixture);
    return 0;
}

static Elf64_Ehdr *file_header(const struct fixture *fixture) {
    return (void *)fixture->bytes;
}

static Elf64_Shdr *section_headers(const struct fixture *fixture) {
    return (void *)(fixture->bytes + file_header(fixture)->e_shoff);
}

static Elf64_Shdr *section_named(const struct fixture *fixture, const char *name) {
    Elf64_Shdr *header = section_headers(fixture);
    const char *names = (const char *)fixture->bytes + header[file_header(fixture)->e_shstrndx].sh_offset;
    while (strcmp(names + header->sh_name, name) != 0)
        header++;
    return header;
}

/* Also undoes the test's damage. */
static void assert_refused(struct fixture *fixture, int code, const char *cause) {
    struct jitscope_object_error error;
    assert_int_equal(jitscope_object_load(fixture->agent, &fixture->object, &error), code);
    if (!strstr(error.message, cause))
        fail_msg("\"%s\" does not say \"%s\"", error.message, cause);
    memcpy(fixture->bytes, fixture->input.data, fixture->input.size);
}

static void load_and_unload(struct fixture *fixture) {
    fixture->text_address = 0;
    assert_int_equal(jitscope_object_load(fixture->agent, &fixture->object, NULL), 0);
    assert_int_equal(fixture->text_address, TEXT_ADDRESS);
    assert_int_equal(jitscope_object_unload(fixture->agent, fixture->object.key), 0);
}

/* `rarely` is in a section that is not placed. */
static void functions_of_placed_sections_come_and_go_with_the_key(void **state) {
    struct fixture *fixture = *state;
    errno = EDOM;
    assert_int_equal(jitscope_object_load(fixture->agent, &fixture->object, NULL), 0);
    assert_int_equal(errno, EDOM);
    assert_int_equal(fixture->live_functions, 4);
    assert_int_equal(fixture->with_unwind_data, 4);
    assert_int_equal(fixture->inline_calls, 2);

    assert_refused(fixture, -EEXIST, "key");
    assert_int_equal(jitscope_object_unload(fixture->agent, 1), 0);
    assert_int_equal(fixture->live_functions, 0);
    assert_int_equal(jitscope_object_unload(fixture->agent, 1), -ENOENT);
}

static void a_section_is_found_by_index_or_offset_or_its_own_header(void **state) {
    struct fixture *fixture = *state;
    Elf64_Shdr *text = section_named(fixture, ".text");
    fixture->text =
        (struct jitscope_section){.index = text - section_headers(fixture), .address = TEXT_ADDRESS};
    load_and_unload(fixture);
    fixture->text = (struct jitscope_section){.file_offset = text->sh_offset, .address = TEXT_ADDRESS};
    load_and_unload(fixture);
    text->sh_addr = TEXT_ADDRESS;
    fixture->object.section_count = 0;
    load_and_unload(fixture);
}

static void sections_that_do_not_fit_are_refused(void **state) {
    struct fixture *fixture = *state;
    fixture->text.name = ".txet";
    assert_refused(fixture, -EINVAL, "\".txet\") matches no section");
    fixture->text = (struct jitscope_section){.name = ".text", .address = UINT64_MAX - 1};
    assert_refused(fixture, -EINVAL, "past the end of memory");

    const struct jitscope_section twice[] = {{.name = ".text", .address = 1},
                                             {.name = ".text", .address = 2}};
    fixture->object.sections = twice;
    fixture->object.section_count = JITSCOPE_COUNT_OF(twice);
    assert_refused(fixture, -EINVAL, "item 1");

    const struct jitscope_section apart[] = {{.name = ".text", .address = 1}, {.name = ".bss", .address = 2}};
    fixture->object.sections = apart;
    file_header(fixture)->e_type = ET_DYN;
    assert_refused(fixture, -EINVAL, "moves as a whole");

    fixture->object.section_count = 0;
    assert_refused(fixture, -EINVAL, "load address");
}

static void every_truncation_is_refused(void **state) {
    struct fixture *fixture = *state;
    for (fixture->object.size = SELFMAG; fixture->object.size < fixture->input.size; fixture->object.size++)
        assert_refused(fixture, -ENOEXEC, "truncated");
    assert_int_equal(fixture->live_functions, 0);
}

static void corrupt_and_foreign_objects_are_refused(void **state) {
    struct fixture *fixture = *state;
    fixture->bytes[0] = 0;
    assert_refused(fixture, -ENOEXEC, "not an ELF file");
    file_header(fixture)->e_machine = EM_RISCV;
    assert_refused(fixture, -ENOEXEC, "another architecture");
    fixture->bytes[EI_CLASS] = ELFCLASS32;
    assert_refused(fixture, -ENOEXEC, "another architecture");
    file_header(fixture)->e_type = ET_CORE;
    assert_refused(fixture, -ENOEXEC, "neither relocatable nor linked");
    section_named(fixture, ".text")->sh_name = UINT32_MAX;
    assert_refused(fixture, -ENOEXEC, "corrupt: the name of section");
    file_header(fixture)->e_shstrndx = 1000;
    assert_refused(fixture, -ENOEXEC, "corrupt");
}

static void sizes_past_the_limit_are_refused(void **state) {
    struct fixture *fixture = *state;
    Elf64_Shdr *info = section_named(fixture, ".debug_info");
    info->sh_flags |= SHF_COMPRESSED;
    memcpy(fixture->bytes + info->sh_offset, &(Elf64_Chdr){ELFCOMPRESS_ZLIB, 0, UINT32_MAX, 1},
           sizeof(Elf64_Chdr));
    assert_refused(fixture, -E2BIG, "compressed");
    fixture->object.size = UINT32_MAX;
    assert_refused(fixture, -E2BIG, "limit");
}

static void damaged_debug_info_costs_only_the_details(void **state) {
    struct fixture *fixture = *state;
    const Elf64_Shdr *info = section_named(fixture, ".debug_info");
    memset(fixture->bytes + info->sh_offset, UINT8_MAX, info->sh_size);
    assert_int_equal(jitscope_object_load(fixture->agent, &fixture->object, NULL), 0);
    assert_int_equal(fixture->live_functions, 4);
    assert_int_equal(fixture->inline_calls, 0);
}

static void careless_calls_are_refused(void **state) {
    struct fixture *fixture = *state;
    assert_int_equal(jitscope_object_load(NULL, &fixture->object, NULL), -EINVAL);
    assert_int_equal(jitscope_object_load(fixture->agent, NULL, NULL), -EINVAL);
    assert_int_equal(jitscope_object_unload(NULL, 1), -EINVAL);
    fixture->object.bytes = NULL;
    assert_refused(fixture, -EINVAL, "NULL");
    fixture->object.struct_size = 0;
    assert_refused(fixture, -EINVAL, "struct_size");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(functions_of_placed_sections_come_and_go_with_the_key),
        TEST(a_section_is_found_by_index_or_offset_or_its_own_header),
        TEST(sections_that_do_not_fit_are_refused),
        TEST(every_truncation_is_refused),
        TEST(corrupt_and_foreign_objects_are_refused),
        TEST(sizes_past_the_limit_are_refused),
        TEST(damaged_debug_info_costs_only_the_details),
        TEST(careless_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
