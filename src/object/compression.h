/* The compressed forms of debug data that libelf leaves to us. What is unpacked lives in the arena. */
#ifndef JITSCOPE_OBJECT_COMPRESSION_H
#define JITSCOPE_OBJECT_COMPRESSION_H

#include <stdbool.h>

#include <gelf.h>

#include "base/arena.h"
#include "base/reader.h"

enum { JITSCOPE_ELFCOMPRESS_ZSTD = 2 }; /* which older headers lack */

/* Unpacks the sections that zstd compressed, which elfutils reads only from 0.189 on. Fails if one is damaged
 * or uses a method that is neither zstd nor zlib. */
bool jitscope_compression_unpack_zstd(Elf *elf, struct jitscope_arena *arena);

/* The contents of a section, which may be NULL, after the call above. Empty if they cannot be unpacked. */
struct jitscope_reader jitscope_compression_contents(Elf *elf, Elf_Scn *section);

/* Opens the ELF file in a section that xz compressed, such as MiniDebugInfo's .gnu_debugdata; or NULL. */
Elf *jitscope_compression_open_xz(Elf_Scn *section, struct jitscope_arena *arena);

#endif
