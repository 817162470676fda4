#include "object/split_file.h"

#include <dwarf.h>

#include "base/text.h"
#include "object/compression.h"
#include "object/layout.h"
#include "object/section_table.h"

/* The line table is not among them: the skeleton's serves, and a .dwo's own may be for its types alone. */
enum part { INFO, ABBREVIATIONS, RANGE_LISTS, STRING_OFFSETS, STRINGS, PART_COUNT };

static const struct {
    const char *name;
    uint32_t column; /* in a package's index; the strings are shared by all units */
} parts[PART_COUNT] = {
    [INFO] = {".debug_info.dwo", DW_SECT_INFO},
    [ABBREVIATIONS] = {".debug_abbrev.dwo", DW_SECT_ABBREV},
    [RANGE_LISTS] = {".debug_rnglists.dwo", DW_SECT_RNGLISTS},
    [STRING_OFFSETS] = {".debug_str_offsets.dwo", DW_SECT_STR_OFFSETS},
    [STRINGS] = {".debug_str.dwo", 0},
};

void jitscope_split_files_free(struct jitscope_split_files *files) {
    jitscope_debug_file_close(&files->package);
    jitscope_arena_free(&files->unpacked);
}

static uint64_t read_offset(struct jitscope_reader *reader, unsigned size) {
    return size == sizeof(uint64_t) ? jitscope_reader_u64(reader) : jitscope_reader_u32(reader);
}

/* Before DWARF 5 the id is an attribute, which libdw compares. */
static bool may_hold_unit(struct jitscope_reader info, const struct jitscope_split_link *link) {
    while (link->version >= JITSCOPE_SPLIT_STANDARD_VERSION && jitscope_reader_left(&info) > 0) {
        jitscope_reader_bytes(&info, link->offset_size - sizeof(uint32_t)); /* the mark of 64-bit DWARF */
        struct jitscope_reader unit = jitscope_reader_slice(&info, read_offset(&info, link->offset_size));
        jitscope_reader_u16(&unit); /* the version */
        uint8_t type = jitscope_reader_u8(&unit);
        jitscope_reader_bytes(&unit, 1 + link->offset_size); /* the size of addresses; the abbreviations */
        if (type == DW_UT_split_compile && jitscope_reader_u64(&unit) == link->id)
            return true;
    }
    return jitscope_reader_left(&info) > 0;
}

/* With -fdebug-types-section, each type has a .debug_info.dwo of its own. */
static struct jitscope_reader find_info(Elf *elf, const struct jitscope_split_link *link) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!jitscope_section_is_dwarf(elf, section, "info.dwo"))
            continue;
        struct jitscope_reader info = jitscope_compression_contents(elf, section);
        if (may_hold_unit(info, link))
            return info;
    }
    return jitscope_reader_over(NULL, 0);
}

static void read_parts(Elf *elf, struct jitscope_reader *contents) {
    for (size_t i = 0; i < PART_COUNT; i++)
        contents[i] = jitscope_compression_contents(
            elf, jitscope_section_of_dwarf(elf, parts[i].name + strlen(".debug_")));
}

static uint32_t word_at(struct jitscope_reader table, uint64_t index) {
    jitscope_reader_bytes(&table, index * sizeof(uint32_t));
    return jitscope_reader_u32(&table);
}

/* DWARF 5, 7.3.5.3: a table with open addressing. Returns the unit's row, from 1; or 0. */
static uint32_t find_row(struct jitscope_reader ids, struct jitscope_reader rows, uint32_t slot_count,
                         uint64_t id) {
    uint64_t mask = slot_count - 1, step = (id >> 32 & mask) | 1;
    for (uint64_t tries = 0, slot = id & mask; tries < slot_count; tries++, slot = (slot + step) & mask) {
        uint32_t row = word_at(rows, slot);
        if (row == 0 || (word_at(ids, 2 * slot) | (uint64_t)word_at(ids, 2 * slot + 1) << 32) == id)
            return row;
    }
    return 0;
}

/* Narrows a package's sections to one unit's parts of them. */
static bool narrow_to_unit(Elf *package, uint64_t id, struct jitscope_reader *contents) {
    struct jitscope_reader index =
        jitscope_compression_contents(package, jitscope_section_of_dwarf(package, "cu_index"));
    bool is_standard = (uint16_t)jitscope_reader_u32(&index) >= JITSCOPE_SPLIT_STANDARD_VERSION;
    uint64_t column_count = jitscope_reader_u32(&index), row_count = jitscope_reader_u32(&index);
    uint32_t slot_count = jitscope_reader_u32(&index);
    struct jitscope_reader ids = jitscope_reader_slice(&index, (uint64_t)slot_count * sizeof(uint64_t));
    struct jitscope_reader rows = jitscope_reader_slice(&index, (uint64_t)slot_count * sizeof(uint32_t));
    /* A row that names the columns, then the rows of offsets, then those of sizes. */
    struct jitscope_reader cells = jitscope_reader_slice(&index, jitscope_reader_left(&index));
    uint32_t row = find_row(ids, rows, slot_count, id);
    if (row == 0 || row > row_count || !jitscope_reader_expect(&cells, column_count, sizeof(uint32_t)))
        return false;
    for (size_t i = 0; i < STRINGS; i++) {
        uint64_t column = 0;
        while (column < column_count && word_at(cells, column) != parts[i].column)
            column++;
        bool is_there = column < column_count && (is_standard || i != RANGE_LISTS);
        jitscope_reader_bytes(&contents[i], is_there ? word_at(cells, row * column_count + column) : 0);
        contents[i] = jitscope_reader_slice(
            &contents[i], is_there ? word_at(cells, (row_count + row) * column_count + column) : 0);
    }
    return contents[INFO].size > 0;
}

/* A package has one section of strings for all its units, which is too much to copy for each. */
static void copy_used_strings(struct jitscope_reader old_offsets, struct jitscope_reader old_strings,
                              const struct jitscope_split_link *link, struct jitscope_buffer *offsets,
                              struct jitscope_buffer *strings) {
    size_t header_size = link->version >= JITSCOPE_SPLIT_STANDARD_VERSION ? 2 * link->offset_size : 0;
    struct jitscope_reader header = jitscope_reader_slice(&old_offsets, header_size);
    jitscope_buffer_bytes(offsets, header.data, header.size);
    /* Strings that share their ends may be copied twice, but only damage could ask for more. */
    while (jitscope_reader_left(&old_offsets) >= link->offset_size && strings->size / 2 <= old_strings.size) {
        struct jitscope_reader string = old_strings;
        uint64_t offset = strings->size;
        jitscope_reader_bytes(&string, read_offset(&old_offsets, link->offset_size));
        jitscope_buffer_bytes(offsets, &offset, link->offset_size);
        jitscope_buffer_string(strings, jitscope_reader_string(&string));
    }
}

static bool write_file(struct jitscope_buffer *file, const struct jitscope_reader *contents) {
    struct jitscope_made_section sections[PART_COUNT];
    jitscope_section_table_begin(file, EM_NONE);
    for (size_t i = 0; i < PART_COUNT; i++)
        sections[i] = jitscope_section_table_add(file, parts[i].name, contents[i].data, contents[i].size);
    jitscope_section_table_end(file, sections, PART_COUNT);
    return !file->failed;
}

static void open_package(struct jitscope_split_files *files) {
    const struct {
        const char *root, *path;
    } places[] = {
        {"", files->binary_path}, {"", files->debug_path}, {JITSCOPE_DEBUG_ROOT, files->binary_path}};
    files->looked_for_package = true;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(places) && !files->package.elf; i++)
        if (places[i].path)
            files->package = jitscope_debug_file_open("%s%s.dwp", places[i].root, places[i].path);
    jitscope_compression_unpack_zstd(files->package.elf, &files->unpacked);
}

static bool extract_from_package(struct jitscope_split_files *files, const struct jitscope_split_link *link,
                                 struct jitscope_buffer *file) {
    if (!files->looked_for_package)
        open_package(files);
    struct jitscope_reader contents[PART_COUNT];
    read_parts(files->package.elf, contents);
    if (!narrow_to_unit(files->package.elf, link->id, contents))
        return false;
    struct jitscope_buffer offsets = {0}, strings = {0};
    copy_used_strings(contents[STRING_OFFSETS], contents[STRINGS], link, &offsets, &strings);
    contents[STRING_OFFSETS] = jitscope_reader_over(offsets.data, offsets.size);
    contents[STRINGS] = jitscope_reader_over(strings.data, strings.size);
    bool is_whole = !offsets.failed && !strings.failed && write_file(file, contents);
    jitscope_buffer_free(&offsets);
    jitscope_buffer_free(&strings);
    return is_whole;
}

/* Closes `source`. */
static bool extract_from(struct jitscope_debug_file source, const struct jitscope_split_link *link,
                         struct jitscope_buffer *file) {
    struct jitscope_arena unpacked = {0};
    struct jitscope_reader contents[PART_COUNT];
    jitscope_compression_unpack_zstd(source.elf, &unpacked);
    read_parts(source.elf, contents);
    contents[INFO] = find_info(source.elf, link);
    bool found = contents[INFO].size > 0 && write_file(file, contents);
    jitscope_debug_file_close(&source);
    jitscope_arena_free(&unpacked);
    return found;
}

bool jitscope_split_files_extract(struct jitscope_split_files *files, const struct jitscope_split_link *link,
                                  struct jitscope_buffer *file) {
    if (extract_from_package(files, link, file))
        return true;
    const char *name = link->name, *folder = *name == '/' ? "" : *link->folder ? link->folder : ".";
    if (extract_from(jitscope_debug_file_open("%s/%s", folder, name), link, file))
        return true;
    /* The build may have been moved since, as a whole or file by file. */
    const char *path = files->binary_path ? files->binary_path : "";
    int length = jitscope_text_folder_length(path);
    return extract_from(jitscope_debug_file_open("%.*s%s", length, path, name), link, file) ||
           extract_from(jitscope_debug_file_open("%.*s%s", length, path, jitscope_text_base_name(name)), link,
                        file);
}
