#include "object/placement.h"

#include <elf.h>
#include <errno.h>
#include <inttypes.h>

#include "base/reader.h"
#include "base/table.h"
#include "object/arch/arch.h"

struct section {
    Elf64_Shdr header;
    const char *name;
    bool listed;
    uint64_t address;
    size_t next_by_name, next_by_offset; /* the next section with the same key, or 0 */
};

struct parse {
    const uint8_t *bytes;
    size_t size;
    struct jitscope_error *error;
    Elf64_Ehdr header;
    struct section *sections;
    size_t count;
    /* An object with a section for each function may have 100,000, so they are found by key. */
    struct jitscope_table by_name, by_offset;
};

static struct jitscope_reader reader_at(const struct parse *parse, uint64_t offset) {
    struct jitscope_reader reader = jitscope_reader_over(parse->bytes, parse->size);
    jitscope_reader_bytes(&reader, offset);
    return reader;
}

static int read_file_header(struct parse *parse) {
    Elf64_Ehdr *header = &parse->header;
    if (parse->size < SELFMAG || memcmp(parse->bytes, ELFMAG, SELFMAG) != 0)
        return jitscope_error_set(parse->error, -ENOEXEC, "not an ELF file: no ELF magic number at offset 0");
    if (parse->size < sizeof *header)
        return jitscope_error_set(parse->error, -ENOEXEC, "truncated: %zu bytes cannot hold the ELF header",
                                  parse->size);
    memcpy(header, parse->bytes, sizeof *header);
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return jitscope_error_set(parse->error, -ENOEXEC,
                                  "for another architecture: not 64-bit and little-endian");
    uint16_t native = jitscope_elf_arch_native()->machine;
    if (header->e_machine != native)
        return jitscope_error_set(parse->error, -ENOEXEC,
                                  "for another architecture: its e_machine is %u, and this machine's is %u",
                                  header->e_machine, native);
    if (header->e_type != ET_REL && header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return jitscope_error_set(parse->error, -ENOEXEC, "neither relocatable nor linked: its e_type is %u",
                                  header->e_type);
    if (header->e_ident[EI_VERSION] != EV_CURRENT)
        return jitscope_error_set(parse->error, -ENOEXEC, "corrupt: unknown ELF version at offset %d",
                                  EI_VERSION);
    if (header->e_shoff == 0 || header->e_shentsize != sizeof(Elf64_Shdr))
        return jitscope_error_set(parse->error, -ENOEXEC, "corrupt: it has no section headers of %zu bytes",
                                  sizeof(Elf64_Shdr));
    return 0;
}

static int read_section_headers(struct parse *parse) {
    struct jitscope_reader table = reader_at(parse, parse->header.e_shoff), first = table;
    Elf64_Shdr extension; /* holds the numbers that are too large for the file's header */
    jitscope_reader_copy(&first, &extension, sizeof extension);
    uint64_t count = parse->header.e_shnum ? parse->header.e_shnum : extension.sh_size;
    if (count == 0 || !jitscope_reader_expect(&table, count, sizeof(Elf64_Shdr)))
        return jitscope_error_set(parse->error, -ENOEXEC,
                                  "truncated: the section headers at offset %" PRIu64
                                  " do not fit in its %zu bytes",
                                  parse->header.e_shoff, parse->size);
    if (!(parse->sections = calloc(count, sizeof *parse->sections)))
        return -ENOMEM;
    parse->count = count;
    for (size_t i = 0; i < count; i++)
        jitscope_reader_copy(&table, &parse->sections[i].header, sizeof(Elf64_Shdr));
    return 0;
}

static struct jitscope_reader contents_of(const struct parse *parse, const Elf64_Shdr *header) {
    if (header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL)
        return jitscope_reader_over(NULL, 0);
    struct jitscope_reader reader = reader_at(parse, header->sh_offset);
    return jitscope_reader_slice(&reader, header->sh_size);
}

static int check_contents(const struct parse *parse) {
    uint64_t unpacked = 0;
    for (size_t i = 1; i < parse->count; i++) {
        const Elf64_Shdr *header = &parse->sections[i].header;
        struct jitscope_reader contents = contents_of(parse, header);
        if (contents.failed)
            return jitscope_error_set(parse->error, -ENOEXEC,
                                      "truncated: section %zu at offset %" PRIu64
                                      " does not fit in its %zu bytes",
                                      i, header->sh_offset, parse->size);
        Elf64_Chdr packing = {0};
        if (header->sh_flags & SHF_COMPRESSED)
            jitscope_reader_copy(&contents, &packing, sizeof packing);
        if (packing.ch_size > JITSCOPE_MAX_OBJECT_SIZE - unpacked)
            return jitscope_error_set(parse->error, -E2BIG,
                                      "its compressed sections hold more than the limit of %zu bytes",
                                      JITSCOPE_MAX_OBJECT_SIZE);
        unpacked += packing.ch_size;
    }
    return 0;
}

static int read_names(struct parse *parse) {
    size_t index =
        parse->header.e_shstrndx == SHN_XINDEX ? parse->sections[0].header.sh_link : parse->header.e_shstrndx;
    struct jitscope_reader names = {0};
    if (index < parse->count)
        names = contents_of(parse, &parse->sections[index].header);
    if (names.size == 0 || names.data[names.size - 1] != '\0')
        return jitscope_error_set(parse->error, -ENOEXEC,
                                  "corrupt: section %zu is not the table of section names", index);
    for (size_t i = 1; i < parse->count; i++) {
        if (parse->sections[i].header.sh_name >= names.size)
            return jitscope_error_set(parse->error, -ENOEXEC,
                                      "corrupt: the name of section %zu lies outside the table of names", i);
        parse->sections[i].name = (const char *)names.data + parse->sections[i].header.sh_name;
    }
    return 0;
}

static uint64_t name_key(const char *name) {
    return jitscope_hash_text(name);
}

static int push(struct jitscope_table *table, uint64_t key, size_t index, size_t *next_out) {
    *next_out = jitscope_table_get(table, key);
    return jitscope_table_put(table, key, index);
}

/* Chains the sections by key in the order of the file, but with the empty ones last. */
static int chain_sections(struct parse *parse) {
    for (int has_contents = 0; has_contents <= 1; has_contents++) {
        for (size_t i = parse->count - 1; i > 0; i--) {
            struct section *section = &parse->sections[i];
            if ((contents_of(parse, &section->header).size > 0) != has_contents)
                continue;
            if (push(&parse->by_name, name_key(section->name), i, &section->next_by_name) < 0 ||
                push(&parse->by_offset, section->header.sh_offset, i, &section->next_by_offset) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}

static bool matches(const struct section *section, const struct jitscope_section *wanted) {
    return !section->listed && (!wanted->name || strcmp(wanted->name, section->name) == 0) &&
           (!wanted->file_offset || wanted->file_offset == section->header.sh_offset);
}

/* Returns the index, or 0. */
static size_t find_section(struct parse *parse, const struct jitscope_section *wanted) {
    const struct section *sections = parse->sections;
    if (wanted->index)
        return wanted->index < parse->count && matches(&sections[wanted->index], wanted) ? wanted->index : 0;
    if (!wanted->file_offset && !wanted->name)
        return 0;
    struct jitscope_table *table = wanted->file_offset ? &parse->by_offset : &parse->by_name;
    uint64_t key = wanted->file_offset ? wanted->file_offset : name_key(wanted->name);
    size_t first = jitscope_table_get(table, key), index = first, next;
    for (; index; index = next) {
        next = wanted->file_offset ? sections[index].next_by_offset : sections[index].next_by_name;
        if (matches(&sections[index], wanted))
            break;
    }
    /* Replacing a value cannot fail. It keeps many sections of one name from being searched again and again.
     */
    if (index && index == first && next)
        jitscope_table_put(table, key, next);
    return index;
}

static int match_sections(struct parse *parse, const struct jitscope_object *object) {
    if (object->section_count > 0 && chain_sections(parse) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < object->section_count; i++) {
        const struct jitscope_section *wanted = &object->sections[i];
        size_t index = find_section(parse, wanted);
        if (index == 0)
            return jitscope_error_set(parse->error, -EINVAL,
                                      "item %zu of the list (index %" PRIu64 ", file offset %" PRIu64
                                      ", name \"%s\") matches no section that is still unplaced",
                                      i, wanted->index, wanted->file_offset,
                                      wanted->name ? wanted->name : "");
        parse->sections[index].listed = true;
        parse->sections[index].address = wanted->address;
    }
    return 0;
}

static int find_bias(const struct parse *parse, uint64_t *bias_out) {
    const struct section *first = NULL;
    for (size_t i = 1; i < parse->count; i++) {
        const struct section *section = &parse->sections[i];
        if (!section->address || !(section->header.sh_flags & SHF_ALLOC))
            continue;
        uint64_t bias = section->address - section->header.sh_addr;
        if (first && bias != *bias_out)
            return jitscope_error_set(
                parse->error, -EINVAL,
                "a linked image moves as a whole, but %s and %s moved by different distances", first->name,
                section->name);
        first = section;
        *bias_out = bias;
    }
    return 0;
}

bool jitscope_placement_is_code(const struct jitscope_image_section *section) {
    return (section->flags & SHF_EXECINSTR) && section->size > 0;
}

static int list_loaded_sections(const struct parse *parse, struct jitscope_placement *placement) {
    bool has_code = false, has_loaded_code = false;
    for (size_t i = 1; i < parse->count; i++) {
        const struct section *section = &parse->sections[i];
        const Elf64_Shdr *header = &section->header;
        struct jitscope_image_section loaded = {
            .name = section->name,
            .index = i,
            .type = header->sh_type,
            .flags = header->sh_flags,
            .address = section->listed ? section->address : header->sh_addr + placement->bias,
            .size = header->sh_size,
            .file_offset = header->sh_offset,
        };
        if (!(header->sh_flags & SHF_ALLOC))
            continue;
        has_code |= jitscope_placement_is_code(&loaded);
        if (loaded.address == 0 && strcmp(loaded.name, ".eh_frame") == 0)
            placement->unloaded_eh_frame = i;
        if (loaded.address == 0)
            continue;
        if (loaded.address + loaded.size < loaded.address)
            return jitscope_error_set(parse->error, -EINVAL, "section %s runs past the end of memory",
                                      loaded.name);
        has_loaded_code |= jitscope_placement_is_code(&loaded);
        struct jitscope_image_section *added = JITSCOPE_ARRAY_PUSH(&placement->sections);
        if (!added)
            return -ENOMEM;
        *added = loaded;
    }
    if (has_code && !has_loaded_code)
        return jitscope_error_set(parse->error, -EINVAL,
                                  "none of its code sections was given a load address");
    return 0;
}

static int place(struct parse *parse, const struct jitscope_object *object,
                 struct jitscope_placement *placement) {
    if (object->size > JITSCOPE_MAX_OBJECT_SIZE)
        return jitscope_error_set(parse->error, -E2BIG, "its %zu bytes are over the limit of %zu",
                                  object->size, JITSCOPE_MAX_OBJECT_SIZE);
    int result = read_file_header(parse);
    if (result == 0)
        result = read_section_headers(parse);
    if (result == 0)
        result = check_contents(parse);
    if (result == 0)
        result = read_names(parse);
    if (result == 0)
        result = match_sections(parse, object);
    placement->header_count = parse->count;
    placement->relocatable = parse->header.e_type == ET_REL;
    if (result == 0 && !placement->relocatable)
        result = find_bias(parse, &placement->bias);
    return result < 0 ? result : list_loaded_sections(parse, placement);
}

int jitscope_placement_init(struct jitscope_placement *placement, const struct jitscope_object *object,
                            struct jitscope_error *error) {
    struct parse parse = {.bytes = object->bytes, .size = object->size, .error = error};
    *placement = (struct jitscope_placement){0};
    int result = place(&parse, object, placement);
    free(parse.sections);
    jitscope_table_free(&parse.by_name);
    jitscope_table_free(&parse.by_offset);
    if (result < 0)
        jitscope_placement_deinit(placement);
    return result == -ENOMEM ? jitscope_error_set(error, result, "out of memory") : result;
}

void jitscope_placement_deinit(struct jitscope_placement *placement) {
    free(placement->sections.items);
    *placement = (struct jitscope_placement){0};
}
