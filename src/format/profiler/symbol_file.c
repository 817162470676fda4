#include "format/profiler/symbol_file.h"

#include <elf.h>
#include <errno.h>

#include "base/reader.h"
#include "format/profiler/debug_info.h"

#define NATIVE_BYTE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB)

/* The function's ranges are the sections from FIRST_RANGE on. */
enum { STRINGS_SECTION = 1, FIRST_RANGE = 2, ALIGNMENT = 8 };

struct builder {
    struct jitscope_buffer *file;
    struct jitscope_buffer headers;
    struct jitscope_buffer strings; /* the names of both sections and symbols */
};

static uint32_t add_string(struct builder *builder, const char *text) {
    uint32_t offset = (uint32_t)builder->strings.size;
    jitscope_buffer_string(&builder->strings, text);
    return offset;
}

/* Writes `sh_size` bytes of contents, if there are any, and completes the header. */
static Elf64_Shdr place_section(struct builder *builder, Elf64_Shdr header, const void *contents) {
    jitscope_buffer_align(builder->file, ALIGNMENT);
    header.sh_offset = builder->file->size;
    header.sh_addralign = 1;
    if (contents)
        jitscope_buffer_bytes(builder->file, contents, header.sh_size);
    return header;
}

static void add_section(struct builder *builder, const char *name, Elf64_Shdr header, const void *contents) {
    header.sh_name = add_string(builder, name);
    header = place_section(builder, header, contents);
    jitscope_buffer_bytes(&builder->headers, &header, sizeof header);
}

static void add_code(struct builder *builder, const struct jitscope_code *code) {
    struct jitscope_buffer symbols = {0};
    jitscope_buffer_zeros(&symbols, sizeof(Elf64_Sym));
    uint32_t name = add_string(builder, code->name), later_name = (uint32_t)builder->strings.size;
    /* By this suffix GDB knows that a range is not an entry point. */
    jitscope_buffer_bytes(&builder->strings, code->name, strlen(code->name));
    add_string(builder, ".cold");
    for (size_t i = 0; i < code->range_count; i++) {
        const struct jitscope_range *range = &code->ranges[i];
        Elf64_Shdr text = {.sh_type = SHT_NOBITS,
                           .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                           .sh_addr = range->address,
                           .sh_size = range->size};
        add_section(builder, i ? ".text.cold" : ".text", text, NULL);
        Elf64_Sym symbol = {.st_name = i ? later_name : name,
                            .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                            .st_shndx = (Elf64_Section)(FIRST_RANGE + i),
                            .st_value = range->address,
                            .st_size = range->size};
        jitscope_buffer_bytes(&symbols, &symbol, sizeof symbol);
    }
    Elf64_Shdr table = {.sh_type = SHT_SYMTAB,
                        .sh_size = symbols.size,
                        .sh_link = STRINGS_SECTION,
                        .sh_info = 1, /* the first global symbol */
                        .sh_entsize = sizeof(Elf64_Sym)};
    add_section(builder, ".symtab", table, symbols.data);
    builder->file->failed |= symbols.failed;
    jitscope_buffer_free(&symbols);
}

static void add_data(struct builder *builder, const char *name, const struct jitscope_buffer *data) {
    add_section(builder, name, (Elf64_Shdr){.sh_type = SHT_PROGBITS, .sh_size = data->size}, data->data);
}

static void add_debug_info(struct builder *builder, const struct jitscope_code *code) {
    struct jitscope_debug_info sections = {0};
    builder->file->failed |= jitscope_debug_info_write(&sections, code) < 0;
    add_data(builder, ".debug_abbrev", &sections.abbrev);
    add_data(builder, ".debug_info", &sections.info);
    add_data(builder, ".debug_line", &sections.line);
    add_data(builder, ".debug_ranges", &sections.ranges);
    jitscope_debug_info_free(&sections);
}

static void finish(struct builder *builder, uint16_t machine) {
    struct jitscope_buffer *file = builder->file;
    Elf64_Shdr strings = {.sh_name = add_string(builder, ".strtab"), .sh_type = SHT_STRTAB};
    strings.sh_size = builder->strings.size;
    strings = place_section(builder, strings, builder->strings.data);
    jitscope_buffer_patch(&builder->headers, STRINGS_SECTION * sizeof strings, &strings, sizeof strings);
    jitscope_buffer_align(file, ALIGNMENT);
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, NATIVE_BYTE_ORDER, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_shoff = file->size,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (Elf64_Half)(builder->headers.size / sizeof(Elf64_Shdr)),
        .e_shstrndx = STRINGS_SECTION,
    };
    jitscope_buffer_bytes(file, builder->headers.data, builder->headers.size);
    jitscope_buffer_patch(file, 0, &header, sizeof header);
    file->failed |= builder->headers.failed || builder->strings.failed;
    jitscope_buffer_free(&builder->headers);
    jitscope_buffer_free(&builder->strings);
}

int jitscope_symbol_file_write(struct jitscope_buffer *file, const struct jitscope_code *code,
                               uint16_t machine) {
    struct builder builder = {.file = file};
    jitscope_buffer_zeros(file, sizeof(Elf64_Ehdr));
    jitscope_buffer_zeros(&builder.headers, FIRST_RANGE * sizeof(Elf64_Shdr));
    add_string(&builder, "");
    add_code(&builder, code);
    add_data(&builder, JITSCOPE_SYMBOL_FILE_MARK, &(struct jitscope_buffer){0});
    if (code->line_count)
        add_debug_info(&builder, code);
    /* Not marked as loaded: its address only gives meaning to its pointers, and may be that of other code. */
    Elf64_Shdr frames = {
        .sh_type = SHT_PROGBITS, .sh_addr = code->eh_frame_address, .sh_size = code->eh_frame_size};
    if (code->eh_frame_size)
        add_section(&builder, ".eh_frame", frames, code->eh_frame);
    finish(&builder, machine);
    return file->failed ? -ENOMEM : 0;
}

/* Returns where a section's header lies in the image, or 0 if it has no such section. */
static size_t read_section(const struct jitscope_image *image, uint32_t index, Elf64_Shdr *section_out) {
    Elf64_Ehdr header;
    struct jitscope_reader reader = jitscope_reader_over(image->bytes, image->size);
    jitscope_reader_copy(&reader, &header, sizeof header);
    reader.position = 0;
    jitscope_reader_bytes(&reader, header.e_shoff);
    jitscope_reader_bytes(&reader, (uint64_t)index * sizeof *section_out);
    size_t offset = reader.position;
    jitscope_reader_copy(&reader, section_out, sizeof *section_out);
    bool is_native = header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == NATIVE_BYTE_ORDER;
    return is_native && !reader.failed ? offset : 0;
}

bool jitscope_symbol_file_can_place(const struct jitscope_image *image) {
    Elf64_Ehdr header;
    if (image->size < sizeof header)
        return false;
    memcpy(&header, image->bytes, sizeof header);
    for (size_t i = 0; i < image->section_count; i++) {
        Elf64_Shdr section;
        if (!read_section(image, image->sections[i].index, &section) ||
            (header.e_type != ET_REL && section.sh_addr != image->sections[i].address))
            return false;
    }
    return true;
}

/* Unwind data that the JIT did not load must still seem near the code, or its 32-bit relocations overflow. */
static void place_unloaded_frames(struct jitscope_buffer *file, const struct jitscope_image *image,
                                  uint64_t code_address) {
    static const char wanted[] = ".eh_frame";
    Elf64_Ehdr header;
    Elf64_Shdr names, section;
    memcpy(&header, image->bytes, sizeof header);
    if (header.e_type != ET_REL || !read_section(image, header.e_shstrndx, &names))
        return;
    size_t offset;
    for (uint32_t i = 1; i < header.e_shnum && (offset = read_section(image, i, &section)); i++) {
        struct jitscope_reader reader = jitscope_reader_over(image->bytes, image->size);
        jitscope_reader_bytes(&reader, names.sh_offset + section.sh_name);
        const uint8_t *name = jitscope_reader_bytes(&reader, sizeof wanted);
        if (name && memcmp(name, wanted, sizeof wanted) == 0) {
            section.sh_addr = code_address;
            section.sh_flags &= ~(uint64_t)SHF_ALLOC;
            jitscope_buffer_patch(file, offset, &section, sizeof section);
        }
    }
}

int jitscope_symbol_file_place(struct jitscope_buffer *file, const struct jitscope_image *image) {
    jitscope_buffer_bytes(file, image->bytes, image->size);
    if (image->section_count)
        place_unloaded_frames(file, image, image->sections[0].address);
    for (size_t i = 0; i < image->section_count; i++) {
        Elf64_Shdr section;
        size_t offset = read_section(image, image->sections[i].index, &section);
        section.sh_addr = image->sections[i].address;
        jitscope_buffer_patch(file, offset, &section, sizeof section);
    }
    return file->failed ? -ENOMEM : 0;
}
