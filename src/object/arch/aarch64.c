#include "object/arch/aarch64.h"

#include <elf.h>

#include "base/array.h"

static const struct jitscope_relocation_kind relocations[] = {
    {R_AARCH64_ABS64, 8, false},
    {R_AARCH64_ABS32, 4, false},
    {R_AARCH64_PREL32, 4, true},
    {R_AARCH64_PREL64, 8, true},
};

const struct jitscope_elf_arch jitscope_elf_arch_aarch64 = {
    .machine = EM_AARCH64,
#ifdef __aarch64__
    .is_native = true,
#endif
    .relocations = relocations,
    .relocation_count = JITSCOPE_COUNT_OF(relocations),
};
