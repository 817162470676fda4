/* The inside of an image, for the files of this layer. */
#ifndef JITSCOPE_OBJECT_IMAGE_PARTS_H
#define JITSCOPE_OBJECT_IMAGE_PARTS_H

#include <sys/stat.h>

#include "object/debug_file.h"
#include "object/description.h"
#include "object/frame_entries.h"
#include "object/image.h"

enum jitscope_elf_part {
    JITSCOPE_ELF_SYMBOLS = 1 << 0,
    JITSCOPE_ELF_UNITS = 1 << 1,
    JITSCOPE_ELF_FRAME_ENTRIES = 1 << 2,
};

struct jitscope_elf {
    int fd; /* -1 for an image in memory */
    char *path;
    struct stat status; /* when it was opened */
    bool changed;
    uint64_t next_check;
    uint8_t *copy;
    uint64_t bias; /* from the addresses in the image to those of its users */

    Dwarf_OOM on_no_memory; /* NULL for libdw's own, which ends the process */

    unsigned loaded_parts;
    struct jitscope_layout layout;
    struct jitscope_debug_file debug_file;
    struct jitscope_symbols symbols;
    struct jitscope_units units;
    struct jitscope_frame_entries frame_entries;
    Dwarf_CFI *frame_rules; /* of .eh_frame */
    struct jitscope_description description;
};

/* Reads the parts that have not been read yet. Returns 0, -ENOMEM, or -ENOENT if the file has changed. */
int jitscope_elf_need(struct jitscope_elf *image, unsigned parts);

#endif
