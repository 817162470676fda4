/* Reads an image's unwind entries, symbols and DWARF, each when it is first needed. */
#include "object/image_parts.h"

#include <errno.h>

#include "object/compression.h"
#include "object/folding.h"
#include "object/relocation.h"
#include "object/symbol_sizes.h"

static int load_frame_entries(struct jitscope_elf *image) {
    image->frame_entries.layout = &image->layout;
    int result = jitscope_plt_load(&image->plt, &image->layout);
    if (result < 0 || !jitscope_relocation_apply(&image->layout, ".eh_frame"))
        return result;
    return jitscope_frame_entries_load(&image->frame_entries, &image->layout, image->bias);
}

static int load_debug_file(struct jitscope_elf *image) {
    Elf *elf = image->layout.elf;
    if (!jitscope_section_of_dwarf(elf, "info") && image->layout.header.e_type != ET_REL)
        image->debug_file = jitscope_debug_file_find(elf, image->path);
    if (image->layout.has_made_sections && !image->path && !image->debug_file.elf)
        image->shortfalls |= JITSCOPE_ELF_EXPORTS_ONLY;
    return 0;
}

/* Fedora and its kin keep the symbols that stripping took out in a compressed ELF file within the binary. */
static int add_mini_debug_info(struct jitscope_elf *image) {
    GElf_Shdr header;
    Elf_Scn *section = jitscope_section_named(image->layout.elf, ".gnu_debugdata", &header);
    if (!section || !image->path)
        return 0;
    if (!image->mini_debug_info)
        image->mini_debug_info = jitscope_compression_open_xz(section, &image->unpacked);
    if (!jitscope_section_of_type(image->mini_debug_info, SHT_SYMTAB, &header)) {
        image->shortfalls |= JITSCOPE_ELF_BAD_MINI_DEBUG_INFO;
        return 0;
    }
    return jitscope_symbols_add(&image->symbols, &image->layout, image->mini_debug_info);
}

static int load_symbols(struct jitscope_elf *image) {
    GElf_Shdr header;
    Elf *own = image->layout.elf, *debug = image->debug_file.elf;
    Elf *fullest = jitscope_section_of_type(debug, SHT_SYMTAB, &header) ? debug : own;
    int result = jitscope_symbols_add(&image->symbols, &image->layout, fullest);
    if (result == 0 && !jitscope_section_of_type(fullest, SHT_SYMTAB, &header))
        result = add_mini_debug_info(image);
    image->symbols.linker_may_fold =
        jitscope_folding_may_be_linkers(own) || jitscope_folding_may_be_linkers(debug);
    jitscope_symbol_sizes_settle(&image->symbols, &image->frame_entries, image->measure);
    return result;
}

/* NULL, with a shortfall, if it cannot be read. */
static Dwarf *open_dwarf(struct jitscope_elf *image, Elf *elf) {
    bool is_placed = elf != image->layout.elf || jitscope_relocation_apply(&image->layout, ".debug_");
    Dwarf *dwarf = is_placed ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        image->shortfalls |= JITSCOPE_ELF_BAD_DWARF;
    else if (image->on_no_memory)
        dwarf_new_oom_handler(dwarf, image->on_no_memory);
    return dwarf;
}

/* `path` is that of `elf`, or NULL. */
static bool open_supplement(struct jitscope_elf *image, Elf *elf, const char *path) {
    if (path && !image->supplement_file.elf)
        image->supplement_file = jitscope_debug_file_find_supplement(elf, path, &image->unpacked);
    if (!image->supplement_file.elf)
        image->shortfalls |= JITSCOPE_ELF_NO_SUPPLEMENT;
    else if (!image->supplement)
        image->supplement = open_dwarf(image, image->supplement_file.elf);
    return image->supplement;
}

static int load_units(struct jitscope_elf *image) {
    Elf *elf = image->debug_file.elf ? image->debug_file.elf : image->layout.elf;
    /* An image that a program handed over has no path, and does not get to name files for us to open. */
    const char *path = image->debug_file.elf ? image->debug_file.path : image->path;
    if (!jitscope_section_of_dwarf(elf, "info"))
        return 0;
    if (path && elf_rawfile(elf, NULL) != (char *)image->copy)
        jitscope_large_dwarf_init(&image->large, elf);
    if (!jitscope_compression_unpack_zstd(elf, &image->unpacked)) {
        image->shortfalls |= JITSCOPE_ELF_BAD_COMPRESSION;
        return 0;
    }
    if (jitscope_debug_file_needs_supplement(elf) && !open_supplement(image, elf, path))
        return 0;
    image->split_files.binary_path = image->path;
    image->split_files.debug_path = image->debug_file.path;
    image->units = (struct jitscope_units){.dwarf = open_dwarf(image, elf),
                                           .supplement = image->supplement,
                                           .large = &image->large,
                                           .layout = &image->layout,
                                           .symbols = &image->symbols,
                                           .split_files = path ? &image->split_files : NULL};
    if (!image->units.dwarf)
        return 0;
    if (image->supplement)
        dwarf_setalt(image->units.dwarf, image->supplement);
    int result = jitscope_units_load(&image->units);
    if (result < 0)
        jitscope_units_free(&image->units);
    return result;
}

int jitscope_elf_need(struct jitscope_elf *image, enum jitscope_elf_part part) {
    static int (*const loaders[])(struct jitscope_elf * image) = {
        [JITSCOPE_ELF_FRAME_ENTRIES] = load_frame_entries,
        [JITSCOPE_ELF_DEBUG_FILE] = load_debug_file,
        [JITSCOPE_ELF_SYMBOLS] = load_symbols,
        [JITSCOPE_ELF_UNITS] = load_units,
    };
    if (jitscope_elf_has_changed(image))
        return -ENOENT;
    for (; image->loaded_parts <= part; image->loaded_parts++) {
        int result = loaders[image->loaded_parts](image);
        if (result < 0)
            return result;
    }
    return 0;
}
