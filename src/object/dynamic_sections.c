#include "object/dynamic_sections.h"

#include <dwarf.h>

#include "base/array.h"
#include "base/reader.h"
#include "object/section_table.h"

/* The sections' numbers. */
enum { STRINGS = 1, SYMBOLS, SLOT_RELOCATIONS, FRAME_TABLE, FRAMES, BUILD_ID, END };

struct linked_image {
    struct jitscope_reader bytes;
    struct jitscope_reader segments;
    uint64_t load_bias;
};

static bool next_segment(struct jitscope_reader *segments, uint32_t type, Elf64_Phdr *segment_out) {
    while (jitscope_reader_left(segments) >= sizeof *segment_out) {
        jitscope_reader_copy(segments, segment_out, sizeof *segment_out);
        if (segment_out->p_type == type)
            return true;
    }
    return false;
}

/* The bytes from an address to the end of its segment. `position` is their offset in the file. */
static struct jitscope_reader at_address(const struct linked_image *image, uint64_t address) {
    struct jitscope_reader bytes = image->bytes;
    Elf64_Phdr segment;
    for (struct jitscope_reader rest = image->segments; address && next_segment(&rest, PT_LOAD, &segment);) {
        if (address - segment.p_vaddr < segment.p_filesz && segment.p_offset <= bytes.size &&
            segment.p_filesz <= bytes.size - segment.p_offset) {
            bytes.position = segment.p_offset + (address - segment.p_vaddr);
            bytes.size = segment.p_offset + segment.p_filesz;
            return bytes;
        }
    }
    bytes.failed = true;
    return bytes;
}

static uint64_t dynamic_value(const struct linked_image *image, int64_t tag) {
    struct jitscope_reader rest = image->segments;
    Elf64_Phdr segment;
    struct jitscope_reader entries =
        at_address(image, next_segment(&rest, PT_DYNAMIC, &segment) ? segment.p_vaddr : 0);
    Elf64_Dyn entry;
    do
        jitscope_reader_copy(&entries, &entry, sizeof entry);
    while (entry.d_tag != tag && entry.d_tag != DT_NULL);
    return entry.d_tag == tag ? entry.d_un.d_val : 0;
}

/* glibc relocates these where they lie, and musl does not. */
static uint64_t dynamic_address(const struct linked_image *image, int64_t tag) {
    uint64_t address = dynamic_value(image, tag);
    return address >= image->load_bias ? address - image->load_bias : address;
}

/* Only the hash tables tell. In GNU's, the last symbol ends the chain of the highest bucket. */
static uint64_t count_symbols(const struct linked_image *image) {
    struct jitscope_reader table = at_address(image, dynamic_address(image, DT_HASH));
    jitscope_reader_u32(&table); /* the number of buckets */
    uint64_t count = jitscope_reader_u32(&table);
    if (!table.failed)
        return count;

    table = at_address(image, dynamic_address(image, DT_GNU_HASH));
    uint32_t bucket_count = jitscope_reader_u32(&table), first = jitscope_reader_u32(&table);
    uint64_t filter_size = jitscope_reader_u32(&table) * sizeof(uint64_t);
    jitscope_reader_bytes(&table, sizeof(uint32_t) + filter_size);
    for (uint32_t i = 0; i < bucket_count && !table.failed; i++) {
        uint32_t start = jitscope_reader_u32(&table);
        count = JITSCOPE_MAX(count, start);
    }
    if (count < first)
        return first;
    jitscope_reader_bytes(&table, (count - first) * sizeof(uint32_t));
    while (!(jitscope_reader_u32(&table) & 1) && !table.failed)
        count++;
    return count + 1;
}

static Elf64_Shdr section_at(const struct linked_image *image, uint32_t type, uint64_t address,
                             uint64_t size) {
    struct jitscope_reader bytes = at_address(image, address);
    size = JITSCOPE_MIN(size, jitscope_reader_left(&bytes));
    return (Elf64_Shdr){.sh_type = size ? type : SHT_NOBITS,
                        .sh_flags = SHF_ALLOC,
                        .sh_addr = address,
                        .sh_offset = bytes.position,
                        .sh_size = size};
}

static Elf64_Shdr table_at(const struct linked_image *image, uint32_t type, int64_t tag, uint64_t size,
                           uint32_t link) {
    Elf64_Shdr header = section_at(image, type, dynamic_address(image, tag), size);
    header.sh_link = link;
    header.sh_entsize = type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Sym);
    header.sh_size -= header.sh_size % header.sh_entsize;
    return header;
}

/* Nothing gives the size of .eh_frame, but its readers stop at its end mark. */
static void add_frames(const struct linked_image *image, struct jitscope_made_section *sections) {
    struct jitscope_reader rest = image->segments;
    Elf64_Phdr segment;
    if (!next_segment(&rest, PT_GNU_EH_FRAME, &segment))
        segment = (Elf64_Phdr){0};
    struct jitscope_reader table = at_address(image, segment.p_vaddr);
    const uint8_t *encodings = jitscope_reader_bytes(&table, sizeof(uint32_t));
    uint64_t frames = segment.p_vaddr + sizeof(uint32_t) + (int32_t)jitscope_reader_u32(&table);
    if (table.failed || encodings[1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
        frames = 0;
    sections[FRAME_TABLE] = (struct jitscope_made_section){
        ".eh_frame_hdr", section_at(image, SHT_PROGBITS, segment.p_vaddr, segment.p_filesz)};
    sections[FRAMES] =
        (struct jitscope_made_section){".eh_frame", section_at(image, SHT_PROGBITS, frames, UINT64_MAX)};
}

/* Notes of another alignment, such as the program's properties, have a segment of their own. */
static Elf64_Shdr find_notes(const struct linked_image *image) {
    Elf64_Phdr segment;
    for (struct jitscope_reader rest = image->segments; next_segment(&rest, PT_NOTE, &segment);)
        if (segment.p_align <= sizeof(uint32_t))
            return section_at(image, SHT_NOTE, segment.p_vaddr, segment.p_filesz);
    return (Elf64_Shdr){.sh_type = SHT_NOBITS};
}

bool jitscope_dynamic_sections_add(struct jitscope_buffer *file, uint64_t load_bias) {
    struct linked_image image = {.bytes = jitscope_reader_over(file->data, file->size),
                                 .load_bias = load_bias};
    struct jitscope_reader reader = image.bytes;
    Elf64_Ehdr header;
    jitscope_reader_copy(&reader, &header, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    reader = image.bytes;
    jitscope_reader_bytes(&reader, header.e_phoff);
    image.segments = jitscope_reader_slice(&reader, header.e_phnum * sizeof(Elf64_Phdr));

    struct jitscope_made_section sections[END] = {
        [STRINGS] = {".dynstr", section_at(&image, SHT_STRTAB, dynamic_address(&image, DT_STRTAB),
                                           dynamic_value(&image, DT_STRSZ))},
        [SYMBOLS] = {".dynsym", table_at(&image, SHT_DYNSYM, DT_SYMTAB,
                                         count_symbols(&image) * sizeof(Elf64_Sym), STRINGS)},
        [SLOT_RELOCATIONS] = {".rela.plt", table_at(&image, SHT_RELA, DT_JMPREL,
                                                    dynamic_value(&image, DT_PLTRELSZ), SYMBOLS)},
        [BUILD_ID] = {".note.gnu.build-id", find_notes(&image)},
    };
    add_frames(&image, sections);
    jitscope_section_table_end(file, &sections[STRINGS], END - STRINGS);
    return true;
}
