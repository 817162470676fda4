#include "profiler/vm/v8/wasm_module.h"

#include "base/must.h"
#include "base/reader.h"
#include "base/text.h"

enum { CUSTOM_SECTION = 0, EXPORT_SECTION = 7, FUNCTION_EXPORT = 0, MODULE_NAME = 0, FUNCTION_NAMES = 1 };
enum { MAX_SECTIONS = 256, MAX_SECTION_SIZE = 24 << 20, MAX_FUNCTIONS = 1000 * 1000, MAX_NAME_SIZE = 1024 };

#define NAME_SECTION "\4name"

/* A name is its length and then its bytes. Returns NULL for an empty one. */
static char *read_name(const struct jitscope_wasm_module *module, const struct jitscope_vm_memory *memory,
                       uint64_t offset) {
    uint8_t bytes[MAX_NAME_SIZE];
    struct jitscope_reader reader = jitscope_reader_over(
        bytes, jitscope_vm_read_some(memory, module->bytes.address + offset, bytes, sizeof bytes));
    uint64_t length = jitscope_reader_uleb(&reader);
    length = JITSCOPE_MIN(length, jitscope_reader_left(&reader));
    if (length == 0 || bytes[reader.position] == 0)
        return NULL;
    char *name = jitscope_must_have(strndup((const char *)bytes + reader.position, length));
    jitscope_text_drop_cut_character(name);
    return name;
}

static void set_name(struct jitscope_wasm_module *module, uint64_t index, uint64_t offset, bool overrides) {
    if (index >= MAX_FUNCTIONS)
        return;
    while (module->name_offsets.count <= index)
        JITSCOPE_MUST_APPEND(&module->name_offsets, 0);
    if (overrides || !module->name_offsets.items[index])
        module->name_offsets.items[index] = (uint32_t)offset;
}

/* Returns where it starts. */
static size_t skip_name(struct jitscope_reader *reader) {
    size_t start = reader->position;
    jitscope_reader_bytes(reader, jitscope_reader_uleb(reader));
    return start;
}

static void read_exports(struct jitscope_wasm_module *module, struct jitscope_reader *section,
                         uint64_t start) {
    for (uint64_t left = jitscope_reader_uleb(section); left > 0 && !section->failed; left--) {
        size_t name = skip_name(section);
        uint8_t kind = jitscope_reader_u8(section);
        uint64_t index = jitscope_reader_uleb(section);
        if (kind == FUNCTION_EXPORT && !section->failed)
            set_name(module, index, start + name, false);
    }
}

static void read_names(struct jitscope_wasm_module *module, const struct jitscope_vm_memory *memory,
                       struct jitscope_reader *section, uint64_t start) {
    skip_name(section);
    while (jitscope_reader_left(section)) {
        uint8_t kind = jitscope_reader_u8(section);
        uint64_t size = jitscope_reader_uleb(section), part_start = start + section->position;
        struct jitscope_reader part = jitscope_reader_slice(section, size);
        if (kind == MODULE_NAME && !module->title)
            module->title = read_name(module, memory, part_start);
        for (uint64_t left = kind == FUNCTION_NAMES ? jitscope_reader_uleb(&part) : 0; left > 0; left--) {
            uint64_t index = jitscope_reader_uleb(&part);
            size_t name = skip_name(&part);
            if (part.failed)
                break;
            set_name(module, index, part_start + name, true);
        }
    }
}

static void read_section(struct jitscope_wasm_module *module, const struct jitscope_vm_memory *memory,
                         uint8_t kind, uint64_t start, size_t size) {
    void *bytes = jitscope_must_allocate(size + 1, 1);
    struct jitscope_reader section = jitscope_reader_over(
        bytes, jitscope_vm_read_some(memory, module->bytes.address + start, bytes, size));
    if (kind == EXPORT_SECTION)
        read_exports(module, &section, start);
    else
        read_names(module, memory, &section, start);
    free(bytes);
}

void jitscope_wasm_module_read(struct jitscope_wasm_module *module, const struct jitscope_vm_memory *memory,
                               struct jitscope_vm_span bytes) {
    *module = (struct jitscope_wasm_module){.bytes = bytes};
    uint64_t offset = sizeof JITSCOPE_WASM_MAGIC;
    for (size_t count = 0, sections_read = 0;
         count < MAX_SECTIONS && sections_read < 2 && offset < bytes.size; count++) {
        uint8_t header[16] = {0};
        jitscope_vm_read_some(memory, bytes.address + offset, header, sizeof header);
        struct jitscope_reader reader = jitscope_reader_over(header, sizeof header);
        uint8_t kind = jitscope_reader_u8(&reader);
        uint64_t size = jitscope_reader_uleb(&reader), start = offset + reader.position;
        if (reader.failed || start > bytes.size || size > bytes.size - start)
            break;
        const void *title = jitscope_reader_bytes(&reader, strlen(NAME_SECTION));
        if (size <= MAX_SECTION_SIZE &&
            (kind == EXPORT_SECTION ||
             (kind == CUSTOM_SECTION && title && memcmp(title, NAME_SECTION, strlen(NAME_SECTION)) == 0))) {
            read_section(module, memory, kind, start, size);
            sections_read++;
        }
        offset = start + size;
    }
    /* Most modules have no name, and V8 is not told their files. */
    if (!module->title)
        module->title = jitscope_must_format("[wasm of %llu bytes]", (unsigned long long)bytes.size);
}

void jitscope_wasm_module_free(struct jitscope_wasm_module *module) {
    free(module->title);
    free(module->name_offsets.items);
    *module = (struct jitscope_wasm_module){0};
}

char *jitscope_wasm_module_name_function(const struct jitscope_wasm_module *module,
                                         const struct jitscope_vm_memory *memory, uint32_t index) {
    uint32_t offset = index < module->name_offsets.count ? module->name_offsets.items[index] : 0;
    char *name = offset ? read_name(module, memory, offset) : NULL;
    return name ? name : jitscope_must_format("wasm-function[%u]", index);
}
