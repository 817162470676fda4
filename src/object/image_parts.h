/* The inside of an image, for the files of this layer. */
#ifndef JITSCOPE_OBJECT_IMAGE_PARTS_H
#define JITSCOPE_OBJECT_IMAGE_PARTS_H

#include <sys/stat.h>

#include "base/hash_index.h"
#include "object/debug_file.h"
#include "object/description.h"
#include "object/frame_entries.h"
#include "object/image.h"
#include "object/plt.h"

enum jitscope_elf_part {
    JITSCOPE_ELF_FRAME_ENTRIES, /* and the PLT */
    JITSCOPE_ELF_DEBUG_FILE,
    JITSCOPE_ELF_SYMBOLS,
    JITSCOPE_ELF_UNITS,
};

/* A table of symbols, by name. */
struct jitscope_symbol_index {
    bool is_filled;
    struct jitscope_hash_index numbers;
    Elf_Data *table;
    size_t strings_section;
};

struct jitscope_elf {
    int fd;             /* or -1 */
    char *path;         /* NULL for an image in memory */
    struct stat status; /* when it was opened */
    uint64_t next_check;
    uint8_t *copy;
    uint64_t bias; /* from the addresses in the image to those of its users */

    Dwarf_OOM on_no_memory; /* NULL for libdw's own, which ends the process */
    jitscope_code_measure *measure;

    bool shuns_debug_data;
    unsigned loaded_parts; /* how many */
    unsigned shortfalls;
    struct jitscope_layout layout;
    struct jitscope_frame_entries frame_entries;
    struct jitscope_plt plt;
    Dwarf_CFI *frame_rules; /* of .eh_frame */
    struct jitscope_symbol_index exported_names, all_names;

    struct jitscope_debug_file debug_file;
    struct jitscope_debug_file supplement_file;
    struct jitscope_split_files split_files;
    struct jitscope_arena unpacked;
    struct jitscope_large_dwarf large;
    Elf *mini_debug_info;
    Dwarf *supplement;
    struct jitscope_symbols symbols;
    struct jitscope_units units;
    struct jitscope_description description;
};

/* Reads a part, with all those listed before it, unless that has been done. Returns 0, -ENOMEM, or -ENOENT if
 * the file has changed. */
int jitscope_elf_need(struct jitscope_elf *image, enum jitscope_elf_part part);

/* A file that was written over describes other code, and reading past its new end would be fatal. */
bool jitscope_elf_has_changed(struct jitscope_elf *image);

#endif
