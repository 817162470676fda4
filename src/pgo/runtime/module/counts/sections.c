#include "pgo/runtime/module/counts/sections.h"

#include <elf.h>

#define DECLARE_SECTION(name)                                                                                \
    JITSCOPE_IF_DEFINED uint8_t __start___llvm_prf_##name[], __stop___llvm_prf_##name[]
#define SECTION(name) jitscope_section_between(__start___llvm_prf_##name, __stop___llvm_prf_##name)

DECLARE_SECTION(data);
DECLARE_SECTION(cnts);
DECLARE_SECTION(bits);
DECLARE_SECTION(names);
DECLARE_SECTION(vtab);
DECLARE_SECTION(vns);
DECLARE_SECTION(vnds);

JITSCOPE_IF_DEFINED const uint64_t __llvm_profile_raw_version;
JITSCOPE_IF_DEFINED const uint8_t __ehdr_start[];

/* ---- The build id ---- */

static size_t align_note(size_t size, const Elf64_Phdr *segment) {
    size_t alignment = segment->p_align == sizeof(uint64_t) ? sizeof(uint64_t) : sizeof(uint32_t);
    return (size + alignment - 1) & -alignment;
}

static bool is_build_id(const Elf64_Nhdr *note) {
    const char *name = (const char *)(note + 1);
    bool matches = note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU;
    for (size_t i = 0; i < sizeof ELF_NOTE_GNU && matches; i++)
        matches = name[i] == ELF_NOTE_GNU[i];
    return matches && note->n_descsz > 0 && note->n_descsz <= JITSCOPE_MAX_BUILD_ID_SIZE;
}

static void search_notes(const uint8_t *notes, const Elf64_Phdr *segment,
                         struct jitscope_sections *sections) {
    for (size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= segment->p_memsz;) {
        const Elf64_Nhdr *note = (const void *)(notes + offset);
        size_t contents = align_note(offset + sizeof *note + note->n_namesz, segment);
        if (contents + note->n_descsz <= segment->p_memsz && is_build_id(note)) {
            size_t size = sections->build_id.size = note->n_descsz;
            for (size_t i = 0; i < size; i++)
                sections->build_id.bytes[i] = notes[contents + i];
            sections->image.binary_ids =
                (struct jitscope_raw_section){(const uint8_t *)&sections->build_id,
                                              sizeof(uint64_t) + size + jitscope_profraw_padding(size)};
            return;
        }
        offset = align_note(contents + note->n_descsz, segment);
    }
}

static void find_build_id(struct jitscope_sections *sections) {
    const Elf64_Ehdr *header = (const void *)__ehdr_start;
    if (!header)
        return;
    const Elf64_Phdr *segments = (const void *)(__ehdr_start + header->e_phoff);
    uintptr_t load_bias = (uintptr_t)header;
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0)
            load_bias = (uintptr_t)header - segments[i].p_vaddr;
    for (size_t i = 0; i < header->e_phnum && !sections->build_id.size; i++)
        if (segments[i].p_type == PT_NOTE)
            search_notes((const uint8_t *)(load_bias + segments[i].p_vaddr), &segments[i], sections);
}

/* ---- The version ---- */

/* Whether every record, read in the image's layout, has its counters inside their section. */
static bool records_make_sense(const struct jitscope_raw_image *image) {
    if (image->records.size % image->layout.size)
        return false;
    for (size_t record = 0, count = jitscope_raw_image_record_count(image); record < count; record++) {
        jitscope_raw_image_read_ahead(image, record);
        uint64_t offset = JITSCOPE_RAW_IMAGE_FIELD(uint64_t, image, record, image->layout.counters) +
                          record * image->layout.size - image->counters_delta;
        uint64_t size = JITSCOPE_RAW_IMAGE_FIELD(uint32_t, image, record, image->layout.counter_count) *
                        jitscope_profraw_counter_size(image->version_word);
        if (size == 0 || offset > image->counters.size || size > image->counters.size - offset)
            return false;
    }
    return true;
}

/* A frontend profiles no vtables, so such a count is the bitmap size of the version before. */
static bool has_vtable_sites(const struct jitscope_raw_image *image) {
    for (size_t record = 0, count = jitscope_raw_image_record_count(image); record < count; record++)
        if (jitscope_raw_image_site_count(image, record, JITSCOPE_PROFRAW_VTABLES))
            return true;
    return false;
}

/* Frontends leave no version symbol, so their records have to tell. Version 9 without bitmaps looks like 10,
 * which more releases use. */
static bool find_version(struct jitscope_raw_image *image) {
    static const uint8_t likeliest_first[] = {10, 8, 9, 11};
    if (JITSCOPE_IS_DEFINED(__llvm_profile_raw_version)) {
        jitscope_raw_image_set_version(image, __llvm_profile_raw_version);
        unsigned version = image->version_word & JITSCOPE_PROFRAW_VERSION_MASK;
        return version >= JITSCOPE_PROFRAW_RELATIVE_VERSION && version <= JITSCOPE_PROFRAW_NEWEST_VERSION &&
               records_make_sense(image);
    }
    for (size_t i = 0; i < sizeof likeliest_first; i++) {
        jitscope_raw_image_set_version(image, likeliest_first[i]);
        if (records_make_sense(image) && !has_vtable_sites(image))
            return true;
    }
    return false;
}

/* A correlated profile has no records, and its reader expects deltas of 0. */
static void set_deltas(struct jitscope_raw_image *image) {
    uintptr_t records = (uintptr_t)image->records.data;
    image->counters_delta = image->records.size ? (uintptr_t)image->counters.data - records : 0;
    image->bitmap_delta = image->records.size ? (uintptr_t)image->bitmap.data - records : 0;
    image->names_delta = image->records.size ? (uintptr_t)image->names.data : 0;
}

/* Process-wide, because finding the version reads every record. Threads that race find the same. */
static struct {
    uint64_t word; /* 0 until it has been looked for */
    bool is_unknown;
} version;

uint64_t jitscope_sections_version(void) {
    uint64_t word = __atomic_load_n(&version.word, __ATOMIC_ACQUIRE);
    if (word)
        return word;
    struct jitscope_raw_image image = {.records = SECTION(data), .counters = SECTION(cnts)};
    set_deltas(&image);
    __atomic_store_n(&version.is_unknown, !find_version(&image), __ATOMIC_RELAXED);
    __atomic_store_n(&version.word, image.version_word, __ATOMIC_RELEASE);
    return image.version_word;
}

struct jitscope_raw_section jitscope_sections_nodes(void) {
    return SECTION(vnds);
}

bool jitscope_sections_find(struct jitscope_sections *sections) {
    *sections = (struct jitscope_sections){.image = {.records = SECTION(data),
                                                     .counters = SECTION(cnts),
                                                     .bitmap = SECTION(bits),
                                                     .names = SECTION(names),
                                                     .vtables = SECTION(vtab),
                                                     .vtable_names = SECTION(vns)},
                                           .nodes = SECTION(vnds)};
    struct jitscope_raw_image *image = &sections->image;
    set_deltas(image);
    if (JITSCOPE_IS_DEFINED(__llvm_profile_counter_bias))
        image->counters.data =
            (const uint8_t *)((uintptr_t)image->counters.data + __llvm_profile_counter_bias);
    if (JITSCOPE_IS_DEFINED(__llvm_profile_bitmap_bias))
        image->bitmap.data = (const uint8_t *)((uintptr_t)image->bitmap.data + __llvm_profile_bitmap_bias);
    find_build_id(sections);
    sections->has_version_symbol = JITSCOPE_IS_DEFINED(__llvm_profile_raw_version);
    jitscope_raw_image_set_version(image, jitscope_sections_version());
    return !__atomic_load_n(&version.is_unknown, __ATOMIC_RELAXED);
}

void jitscope_sections_replace(struct jitscope_sections *sections, struct jitscope_raw_section records,
                               struct jitscope_raw_section counters, struct jitscope_raw_section bitmap,
                               struct jitscope_raw_section names) {
    struct jitscope_raw_image *image = &sections->image;
    /* In continuous mode the module's own counts are not where its records point. */
    bool is_own = records.data == image->records.data && counters.data == image->counters.data;
    image->records = records;
    image->counters = counters;
    image->bitmap = bitmap;
    image->names = names;
    image->vtables.size = image->vtable_names.size = 0;
    if (!is_own)
        set_deltas(image);
}
