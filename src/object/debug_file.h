/* Separate debug files on this machine. libdwfl's own search is not used, because it may ask a server. */
#ifndef JITSCOPE_OBJECT_DEBUG_FILE_H
#define JITSCOPE_OBJECT_DEBUG_FILE_H

#include <stdbool.h>

#include <elfutils/libdw.h>

struct jitscope_debug_file {
    Elf *elf; /* NULL if there is none */
    int fd;
};

/* Looks by build id, then by .gnu_debuglink. `path` is the binary's, or NULL. */
struct jitscope_debug_file jitscope_debug_file_find(Elf *binary, const char *path);
void jitscope_debug_file_close(struct jitscope_debug_file *file);

/* Fails if the DWARF leans on a file made by dwz which is missing or belongs to another build. */
bool jitscope_debug_file_has_supplement(Dwarf *dwarf);

#endif
