/* Keeps most of a large binary's DWARF out of memory. That of a JVM is 360 MB, and libdw would hold all of
 * it.
 *
 * Compressed sections are unpacked into a file that has no name, and mapped. Pages of either file are given
 * back after use, and the kernel fetches them again when they are next touched.
 */
#ifndef JITSCOPE_OBJECT_LARGE_DWARF_H
#define JITSCOPE_OBJECT_LARGE_DWARF_H

#include <stdbool.h>

#include <gelf.h>

struct jitscope_mapped_bytes {
    void *start;
    size_t size;
};

/* Zero it to start. */
struct jitscope_large_dwarf {
    Elf *elf; /* NULL unless the DWARF is large */
    struct jitscope_mapped_bytes file, unpacked;
    long faults_when_trimmed;
};

/* `elf` is a file that libelf mapped read-only, and libdw has not opened. Sections that cannot be unpacked
 * this way, as on a full disk, stay as they were. Whatever its size, those that nothing reads are not
 * unpacked at all. */
void jitscope_large_dwarf_init(struct jitscope_large_dwarf *large, Elf *elf);
void jitscope_large_dwarf_free(struct jitscope_large_dwarf *large);

/* Gives pages back if many have been touched. Pointers stay valid. It is cheap enough to call for each unit.
 */
void jitscope_large_dwarf_trim(struct jitscope_large_dwarf *large);

#endif
