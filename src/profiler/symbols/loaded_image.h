/* Reads a binary back from the memory of a process, for when its file is gone. Only root may open a file
 * through its mapping, but a user may read the memory of their own processes. */
#ifndef JITSCOPE_PROFILER_SYMBOLS_LOADED_IMAGE_H
#define JITSCOPE_PROFILER_SYMBOLS_LOADED_IMAGE_H

#include "object/image.h"
#include "profiler/model/mapping.h"

/* Returns 0, -ENOEXEC if the file is no ELF image, or another negative errno if the process does not tell. */
int jitscope_loaded_image_read(pid_t pid, const struct jitscope_mapping *mapping,
                               struct jitscope_elf **image_out);

#endif
