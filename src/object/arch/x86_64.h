/* x86-64, as the System V ABI has it. */
#ifndef JITSCOPE_OBJECT_ARCH_X86_64_H
#define JITSCOPE_OBJECT_ARCH_X86_64_H

#include "object/arch/arch.h"

enum jitscope_x86_register {
    JITSCOPE_RIP = JITSCOPE_REGISTER_IP,
    JITSCOPE_RSP = JITSCOPE_REGISTER_SP,
    JITSCOPE_RBP = JITSCOPE_REGISTER_FP,
    JITSCOPE_RAX = JITSCOPE_FIRST_OTHER_REGISTER,
    JITSCOPE_RDX,
    JITSCOPE_RCX,
    JITSCOPE_RBX,
    JITSCOPE_RSI,
    JITSCOPE_RDI,
    JITSCOPE_R8,
    JITSCOPE_R9,
    JITSCOPE_R10,
    JITSCOPE_R11,
    JITSCOPE_R12,
    JITSCOPE_R13,
    JITSCOPE_R14,
    JITSCOPE_R15,
};

extern const struct jitscope_elf_arch jitscope_elf_arch_x86_64;

#endif
