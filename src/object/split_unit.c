#include "object/split_unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include <dwarf.h>

#include "base/file.h"
#include "object/compression.h"
#include "object/layout.h"
#include "object/section_table.h"

enum { ONLY_ABBREVIATION = 1 };

static const char *const shared_sections[] = {".debug_addr", ".debug_ranges",   ".debug_rnglists",
                                              ".debug_line", ".debug_line_str", ".debug_str"};

/* The one entry of a unit, as it is written. */
struct entry_writer {
    struct jitscope_buffer info;
    struct jitscope_buffer abbreviations;
    unsigned offset_size;
};

void jitscope_split_unit_free(struct jitscope_split_unit *unit) {
    dwarf_end(unit->dwarf);
    elf_end(unit->elf);
    jitscope_buffer_free(&unit->file);
}

bool jitscope_split_unit_is_skeleton(Dwarf_Die *entry) {
    return dwarf_hasattr(entry, DW_AT_dwo_name) || dwarf_hasattr(entry, DW_AT_GNU_dwo_name);
}

static const char *text_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr(entry, name, &attribute));
    return text ? text : "";
}

static void put_attribute(struct entry_writer *writer, unsigned name, unsigned form, const void *bytes,
                          size_t size) {
    jitscope_buffer_uleb(&writer->abbreviations, name);
    jitscope_buffer_uleb(&writer->abbreviations, form);
    jitscope_buffer_bytes(&writer->info, bytes, size);
}

static void put_text(struct entry_writer *writer, unsigned name, const char *text) {
    if (*text)
        put_attribute(writer, name, DW_FORM_string, text, strlen(text) + 1);
}

static void copy_attributes(struct entry_writer *writer, Dwarf_Die *skeleton, unsigned address_size) {
    static const unsigned offsets[] = {DW_AT_stmt_list, DW_AT_addr_base, DW_AT_rnglists_base,
                                       DW_AT_GNU_addr_base, DW_AT_GNU_ranges_base};
    Dwarf_Attribute attribute;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(offsets); i++)
        if (dwarf_attr(skeleton, offsets[i], &attribute) && attribute.form == DW_FORM_sec_offset)
            put_attribute(writer, offsets[i], DW_FORM_sec_offset, attribute.valp, writer->offset_size);
    Dwarf_Addr base;
    if (dwarf_formaddr(dwarf_attr(skeleton, DW_AT_low_pc, &attribute), &base) == 0)
        put_attribute(writer, DW_AT_low_pc, DW_FORM_addr, &base, address_size);
    put_text(writer, DW_AT_comp_dir, text_of(skeleton, DW_AT_comp_dir));
}

static void write_unit(struct entry_writer *writer, Dwarf_Die *skeleton,
                       const struct jitscope_split_link *link, uint8_t address_size, const char *path) {
    struct jitscope_buffer *info = &writer->info;
    bool is_standard = link->version >= JITSCOPE_SPLIT_STANDARD_VERSION;
    if (link->offset_size == sizeof(uint64_t))
        jitscope_buffer_u32(info, DWARF3_LENGTH_64_BIT);
    jitscope_buffer_zeros(info, link->offset_size);
    size_t start = info->size;
    jitscope_buffer_u16(info, link->version);
    if (is_standard) {
        jitscope_buffer_u8(info, DW_UT_skeleton);
        jitscope_buffer_u8(info, address_size);
    }
    jitscope_buffer_zeros(info, link->offset_size); /* where the abbreviations start */
    if (is_standard)
        jitscope_buffer_u64(info, link->id);
    else
        jitscope_buffer_u8(info, address_size);

    jitscope_buffer_uleb(info, ONLY_ABBREVIATION);
    jitscope_buffer_uleb(&writer->abbreviations, ONLY_ABBREVIATION);
    jitscope_buffer_uleb(&writer->abbreviations, is_standard ? DW_TAG_skeleton_unit : DW_TAG_compile_unit);
    jitscope_buffer_u8(&writer->abbreviations, DW_CHILDREN_no);
    copy_attributes(writer, skeleton, address_size);
    put_text(writer, is_standard ? DW_AT_dwo_name : DW_AT_GNU_dwo_name, path);
    if (!is_standard)
        put_attribute(writer, DW_AT_GNU_dwo_id, DW_FORM_data8, &link->id, sizeof link->id);
    jitscope_buffer_zeros(&writer->abbreviations, 3); /* two end the attributes, and one the table */

    uint64_t length = info->size - start;
    jitscope_buffer_patch(info, start - link->offset_size, &length, link->offset_size);
}

static void open_skeleton(struct jitscope_split_unit *unit, const struct entry_writer *writer, Elf *binary) {
    enum { SHARED_COUNT = JITSCOPE_COUNT_OF(shared_sections) };
    struct jitscope_made_section sections[SHARED_COUNT + 2];
    jitscope_section_table_begin(&unit->file, EM_NONE);
    for (size_t i = 0; i < SHARED_COUNT; i++)
        sections[i] = jitscope_section_table_add(&unit->file, shared_sections[i], "", 1);
    sections[SHARED_COUNT] =
        jitscope_section_table_add(&unit->file, ".debug_info", writer->info.data, writer->info.size);
    sections[SHARED_COUNT + 1] = jitscope_section_table_add(
        &unit->file, ".debug_abbrev", writer->abbreviations.data, writer->abbreviations.size);
    jitscope_section_table_end(&unit->file, sections, JITSCOPE_COUNT_OF(sections));
    if (unit->file.failed || writer->info.failed || writer->abbreviations.failed)
        return;

    unit->elf = elf_memory((char *)unit->file.data, unit->file.size);
    for (size_t i = 0; i < SHARED_COUNT; i++) {
        struct jitscope_reader contents = jitscope_compression_contents(
            binary, jitscope_section_of_dwarf(binary, shared_sections[i] + strlen(".debug_")));
        jitscope_section_set_contents(elf_getscn(unit->elf, i + 1), (void *)contents.data, contents.size);
    }
    unit->dwarf = dwarf_begin_elf(unit->elf, DWARF_C_READ, NULL);
}

/* Returns a descriptor, or -1. */
static int copy_rest_to_memory(struct jitscope_split_files *files, const struct jitscope_split_link *link) {
    struct jitscope_buffer rest = {0};
    int fd = jitscope_split_files_extract(files, link, &rest) ? memfd_create("dwo", MFD_CLOEXEC) : -1;
    /* libdw would find a short file wanting, as it does a wrong one. */
    if (fd >= 0)
        jitscope_file_write_all(fd, rest.data, rest.size);
    jitscope_buffer_free(&rest);
    return fd;
}

bool jitscope_split_unit_join(struct jitscope_split_unit *unit, struct jitscope_split_files *files,
                              Dwarf_Die *skeleton, Dwarf_Die *root_out) {
    Dwarf_Half version;
    uint8_t address_size, offset_size;
    struct jitscope_split_link link = {.folder = text_of(skeleton, DW_AT_comp_dir)};
    if (dwarf_cu_info(skeleton->cu, &version, NULL, NULL, NULL, &link.id, &address_size, &offset_size) != 0)
        return false;
    link.name =
        text_of(skeleton, version >= JITSCOPE_SPLIT_STANDARD_VERSION ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
    link.version = version;
    link.offset_size = offset_size;

    int fd = copy_rest_to_memory(files, &link);
    char path[sizeof "/proc/self/fd/-2147483648"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct entry_writer writer = {.offset_size = offset_size};
    write_unit(&writer, skeleton, &link, address_size, path);
    open_skeleton(unit, &writer, dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu)));
    jitscope_buffer_free(&writer.info);
    jitscope_buffer_free(&writer.abbreviations);

    Dwarf_CU *first;
    Dwarf_Die root = {0};
    dwarf_get_units(unit->dwarf, NULL, &first, NULL, NULL, skeleton, &root);
    if (fd >= 0)
        close(fd);
    if (root.addr)
        *root_out = root;
    return root.addr != NULL;
}
