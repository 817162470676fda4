/* How to get from a frame's registers to its caller's, at one instruction.
 *
 * DWARF expressions are worked out here, once, so that following a rule takes a few additions and loads.
 */
#ifndef JITSCOPE_OBJECT_FRAME_RULE_H
#define JITSCOPE_OBJECT_FRAME_RULE_H

#include "object/arch/arch.h"
#include "object/image.h"

/* Not a register, but a value may count from it. */
enum { JITSCOPE_CFA = JITSCOPE_REGISTER_COUNT };

/* base + offset, or else the word at that address plus `addend`. */
struct jitscope_frame_value {
    int32_t offset;
    int16_t addend;
    uint8_t base;
    bool loaded;
};

/* Has no padding, and unused values are zero: equal rules are equal bytes. */
struct jitscope_frame_rule {
    struct jitscope_frame_value cfa;
    struct jitscope_frame_value values[JITSCOPE_REGISTER_COUNT];
    uint32_t restored;  /* the registers that `values` gives; without IP, the frame is a thread's first */
    uint32_t kept;      /* those that the frame has left alone */
    uint32_t is_signal; /* the "caller" was interrupted, so its address is not a return address */
};

/* These return 0, -ENOENT if no unwind entry covers the address, or -EINVAL if it cannot be followed. */
int jitscope_frame_rule_in_image(struct jitscope_elf *image, uint64_t address,
                                 struct jitscope_frame_rule *rule_out);

/* The addresses that the entry of .eh_frame for an address covers. The range has no bytes. */
bool jitscope_frame_rule_find_extent(struct jitscope_elf *image, uint64_t address,
                                     struct jitscope_range *extent_out);

/* For a bare .eh_frame, whose pc-relative fields take it to lie at `data_address`. */
int jitscope_frame_rule_in_data(uint16_t machine, const void *data, size_t size, uint64_t data_address,
                                uint64_t address, struct jitscope_frame_rule *rule_out);

#endif
