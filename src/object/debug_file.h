/* Separate debug files on this machine. libdwfl's own search is not used, because it may ask a server. */
#ifndef JITSCOPE_OBJECT_DEBUG_FILE_H
#define JITSCOPE_OBJECT_DEBUG_FILE_H

#include <stdbool.h>

#include <elfutils/libdw.h>

#include "base/arena.h"

#define JITSCOPE_DEBUG_ROOT "/usr/lib/debug"

/* It is mapped, and holds no descriptor. */
struct jitscope_debug_file {
    Elf *elf;   /* NULL if there is none */
    char *path; /* with no links in it */
};

/* Opens the regular ELF file at a path, if there is one. */
__attribute__((format(printf, 1, 2))) struct jitscope_debug_file jitscope_debug_file_open(const char *format,
                                                                                          ...);
void jitscope_debug_file_close(struct jitscope_debug_file *file);

/* Looks by build id, then by .gnu_debuglink. `path` is the binary's, or NULL. */
struct jitscope_debug_file jitscope_debug_file_find(Elf *binary, const char *path);

/* Whether some of a file's DWARF is in a supplementary file, which dwz makes of what several files share. */
bool jitscope_debug_file_needs_supplement(Elf *elf);

/* Finds that file, and unpacks its zstd sections. `path` is that of `elf`. */
struct jitscope_debug_file jitscope_debug_file_find_supplement(Elf *elf, const char *path,
                                                               struct jitscope_arena *unpacked);

#endif
