/* Finds the part of a unit that -gsplit-dwarf kept out of the binary: in a .dwo file, in the object file
 * itself (-gsplit-dwarf=single), or in a .dwp package. */
#ifndef JITSCOPE_OBJECT_SPLIT_FILE_H
#define JITSCOPE_OBJECT_SPLIT_FILE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "object/debug_file.h"

enum { JITSCOPE_SPLIT_STANDARD_VERSION = 5 }; /* before it, split DWARF was an extension of GNU's */

/* What a skeleton unit says of its other part. */
struct jitscope_split_link {
    uint64_t id;
    const char *name;
    const char *folder; /* of the compilation; "" if unknown */
    unsigned version;
    unsigned offset_size;
};

/* Set the paths, either of which may be NULL, and zero the rest. */
struct jitscope_split_files {
    const char *binary_path;
    const char *debug_path;
    bool looked_for_package;
    struct jitscope_debug_file package;
    struct jitscope_arena unpacked;
};

void jitscope_split_files_free(struct jitscope_split_files *files);

/* Fills `file` with a plain .dwo that holds the unit. Fails if there is none, or only that of another build.
 */
bool jitscope_split_files_extract(struct jitscope_split_files *files, const struct jitscope_split_link *link,
                                  struct jitscope_buffer *file);

#endif
