/* An instruction of any CPU, as far as a listing needs to understand it. */
#ifndef JITSCOPE_PROFILER_ARCH_DECODED_H
#define JITSCOPE_PROFILER_ARCH_DECODED_H

#include <stdbool.h>
#include <stdint.h>

enum jitscope_flow {
    JITSCOPE_FLOW_ONWARD,
    JITSCOPE_FLOW_BRANCH, /* onward, or elsewhere */
    JITSCOPE_FLOW_JUMP,
    JITSCOPE_FLOW_CALL,
    JITSCOPE_FLOW_END, /* a return or a trap */
};

/* What an instruction does with the address in it. */
enum jitscope_reference {
    JITSCOPE_REFERENCE_CONSTANT, /* it may be no address at all */
    JITSCOPE_REFERENCE_TARGET,
    JITSCOPE_REFERENCE_READ,
    JITSCOPE_REFERENCE_POINTER,
};

struct jitscope_decoded {
    uint32_t size;
    uint32_t skippable_size; /* of a prefix that a branch may jump over, or 0 */
    enum jitscope_flow flow;
    enum jitscope_reference reference;
    uint64_t address; /* 0 if it holds none */
    bool is_padding;
    bool is_zeros;
    bool is_implausible; /* no compiler emits it */
};

static inline bool jitscope_decoded_branches(const struct jitscope_decoded *decoded) {
    return decoded->flow != JITSCOPE_FLOW_ONWARD && decoded->flow != JITSCOPE_FLOW_END;
}

#endif
