/* AArch64, of which only the relocations are known. */
#ifndef JITSCOPE_OBJECT_ARCH_AARCH64_H
#define JITSCOPE_OBJECT_ARCH_AARCH64_H

#include "object/arch/arch.h"

extern const struct jitscope_elf_arch jitscope_elf_arch_aarch64;

#endif
