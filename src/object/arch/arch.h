/* What differs from CPU to CPU in an ELF image: relocations, PLT stubs and DWARF's numbers for registers.
 *
 * Each CPU is one file here and one row of arch.c. An image is read by the row for its own machine, whichever
 * this one is. What needs a disassembler or a running process is in profiler/arch.
 */
#ifndef JITSCOPE_OBJECT_ARCH_ARCH_H
#define JITSCOPE_OBJECT_ARCH_ARCH_H

#include "base/reader.h"

/* Rules and samples number registers in this way on every CPU, so that an unwinder needs no table to find its
 * way. Each CPU gives the remaining numbers to the registers that can matter to a caller. */
enum jitscope_register {
    JITSCOPE_REGISTER_IP,
    JITSCOPE_REGISTER_SP,
    JITSCOPE_REGISTER_FP,
    JITSCOPE_FIRST_OTHER_REGISTER,
    JITSCOPE_REGISTER_COUNT = 17,
};

struct jitscope_relocation_kind {
    uint16_t type;
    uint8_t size;
    bool pc_relative;
};

/* What the code at the start of a PLT stub says. */
struct jitscope_stub_start {
    size_t most_size;
    bool has_slot; /* otherwise it is the half of a stub that binds it, and has an `index` */
    uint64_t slot;
    uint32_t index; /* in .rela.plt */
};

/* Linkers' sh_entsize cannot be trusted, so stubs are found by their code. */
enum { JITSCOPE_STUB_ALIGNMENT = 8, JITSCOPE_LARGEST_STUB = 32 };

struct jitscope_stub_reader {
    uint32_t jump_slot, global_data, indirect; /* the types of relocation that fill a slot */
    /* In both, `code` lies at `start`. This fails unless a stub starts there. */
    bool (*read_start)(struct jitscope_reader code, uint64_t start, struct jitscope_stub_start *start_out);
    /* How many words lie above the return address once the code has reached `address`, or -1. */
    int (*count_pushes)(struct jitscope_reader code, uint64_t start, uint64_t address);
};

struct jitscope_elf_arch {
    uint16_t machine;
    bool is_native;
    const struct jitscope_relocation_kind *relocations; /* those in debug and unwind data */
    size_t relocation_count;

    /* DWARF's number for each of ours; for IP, the column of the return address. Unwind data is not read for
       a CPU that has none. */
    const uint8_t *dwarf_registers;
    size_t register_count;
    uint32_t callee_saved; /* a bit for each of ours */

    const struct jitscope_stub_reader *stubs; /* or NULL: they are then named by their section */
};

/* Never NULL: for a CPU that is not known, all is empty and `machine` is EM_NONE. */
const struct jitscope_elf_arch *jitscope_elf_arch_find(uint16_t machine);
const struct jitscope_elf_arch *jitscope_elf_arch_native(void);

#endif
