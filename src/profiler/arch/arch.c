#include "profiler/arch/arch.h"

#include <string.h>

#include "base/array.h"
#include "profiler/arch/x86_64/x86_64.h"

static const struct jitscope_arch *const known[] = {&jitscope_arch_x86_64};

const struct jitscope_arch *jitscope_arch_find(uint32_t machine) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(known); i++)
        if (known[i]->elf->machine == machine)
            return known[i];
    return NULL;
}

const struct jitscope_arch *jitscope_arch_named(const char *name) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(known); i++)
        if (strcmp(known[i]->name, name) == 0)
            return known[i];
    return NULL;
}

const struct jitscope_arch *jitscope_arch_native(void) {
    return jitscope_arch_find(jitscope_elf_arch_native()->machine);
}

size_t jitscope_arch_measure_function(uint16_t machine, const uint8_t *code, size_t size) {
    const struct jitscope_arch *arch = jitscope_arch_find(machine);
    return arch ? arch->measure_function(code, size) : size;
}
