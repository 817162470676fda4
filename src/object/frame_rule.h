/* How to get from a frame's registers to its caller's, at one instruction. x86-64 only.
 *
 * DWARF expressions are worked out here, once, so that following a rule takes a few additions and loads.
 */
#ifndef JITSCOPE_OBJECT_FRAME_RULE_H
#define JITSCOPE_OBJECT_FRAME_RULE_H

#include "object/image.h"

/* DWARF's numbers. */
enum jitscope_register {
    JITSCOPE_RAX,
    JITSCOPE_RDX,
    JITSCOPE_RCX,
    JITSCOPE_RBX,
    JITSCOPE_RSI,
    JITSCOPE_RDI,
    JITSCOPE_RBP,
    JITSCOPE_RSP,
    JITSCOPE_R8,
    JITSCOPE_R9,
    JITSCOPE_R10,
    JITSCOPE_R11,
    JITSCOPE_R12,
    JITSCOPE_R13,
    JITSCOPE_R14,
    JITSCOPE_R15,
    JITSCOPE_RIP,
    JITSCOPE_FRAME_REGISTERS,
    JITSCOPE_CFA = JITSCOPE_FRAME_REGISTERS, /* not a register, but a value may count from it */
};

#define JITSCOPE_CALLEE_SAVED_REGISTERS                                                                      \
    (1U << JITSCOPE_RBX | 1U << JITSCOPE_RBP | 1U << JITSCOPE_R12 | 1U << JITSCOPE_R13 |                     \
     1U << JITSCOPE_R14 | 1U << JITSCOPE_R15)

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
    struct jitscope_frame_value values[JITSCOPE_FRAME_REGISTERS];
    uint32_t restored;  /* the registers that `values` gives; without RIP, the frame is a thread's first */
    uint32_t kept;      /* those that the frame has left alone */
    uint32_t is_signal; /* the "caller" was interrupted, so its address is not a return address */
};

/* These return 0, -ENOENT if no unwind entry covers the address, or -EINVAL if it cannot be followed. */
int jitscope_frame_rule_in_image(struct jitscope_elf *image, uint64_t address,
                                 struct jitscope_frame_rule *rule_out);

/* For a bare .eh_frame, whose pc-relative fields take it to lie at `data_address`. */
int jitscope_frame_rule_in_data(const void *data, size_t size, uint64_t data_address, uint64_t address,
                                struct jitscope_frame_rule *rule_out);

#endif
