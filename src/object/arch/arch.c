#include "object/arch/arch.h"

#include "base/array.h"
#include "object/arch/aarch64.h"
#include "object/arch/x86_64.h"

static const struct jitscope_elf_arch *const known[] = {&jitscope_elf_arch_x86_64,
                                                        &jitscope_elf_arch_aarch64};
static const struct jitscope_elf_arch unknown;

const struct jitscope_elf_arch *jitscope_elf_arch_find(uint16_t machine) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(known); i++)
        if (known[i]->machine == machine)
            return known[i];
    return &unknown;
}

const struct jitscope_elf_arch *jitscope_elf_arch_native(void) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(known); i++)
        if (known[i]->is_native)
            return known[i];
    return &unknown;
}
