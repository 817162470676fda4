/* Tells a compilation's instructions from the data between them.
 *
 * Nearly any bytes decode as something, so decoding starts only where an instruction is known to, and follows
 * the branches from there. What they do not reach is taken for code only if it reads as code to its end.
 */
#ifndef JITSCOPE_PROFILER_REPORT_CODE_LAYOUT_H
#define JITSCOPE_PROFILER_REPORT_CODE_LAYOUT_H

#include "profiler/arch/arch.h"

/* A layout is a byte of these flags for each byte of the code, and one more. */
enum {
    /* The caller sets these. */
    JITSCOPE_LAYOUT_SAMPLED = 1 << 0,
    JITSCOPE_LAYOUT_RETURNED_TO = 1 << 1,

    JITSCOPE_LAYOUT_STARTS = 1 << 2, /* an instruction */
    JITSCOPE_LAYOUT_CONTINUES = 1 << 3,
    JITSCOPE_LAYOUT_BRANCHED_TO = 1 << 4,
    JITSCOPE_LAYOUT_READ = 1 << 5,       /* by an instruction, as data */
    JITSCOPE_LAYOUT_POINTED_TO = 1 << 6, /* an instruction takes its address */
};

/* Fills in the other flags. Every range must have its bytes. */
void jitscope_code_layout_find(const struct jitscope_arch *arch, const struct jitscope_code *code,
                               uint8_t *layout);

/* The code from an offset to the end of its range; empty past the last. */
struct jitscope_range jitscope_code_layout_rest(const struct jitscope_code *code, uint32_t offset);

#endif
