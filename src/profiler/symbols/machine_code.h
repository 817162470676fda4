/* Saves a sampled function's instructions, and the names of what they call, for `jitscope annotate`. */
#ifndef JITSCOPE_PROFILER_SYMBOLS_MACHINE_CODE_H
#define JITSCOPE_PROFILER_SYMBOLS_MACHINE_CODE_H

#include "object/image.h"
#include "profiler/process/memory.h"
#include "profiler/store/writer.h"

/* `memory` is the process that a JIT loaded the image into, or NULL for a binary. */
void jitscope_machine_code_save(struct jitscope_writer *writer, uint64_t id, struct jitscope_elf *image,
                                uint64_t address, struct jitscope_memory *memory);

#endif
