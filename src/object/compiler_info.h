/* What a compiler needs to find its own code again in a profile, beyond what <jitscope/code.h> tells. */
#ifndef JITSCOPE_OBJECT_COMPILER_INFO_H
#define JITSCOPE_OBJECT_COMPILER_INFO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* DWARF's discriminators tell apart the blocks of one source line. A row holds until the next. */
struct jitscope_discriminator_row {
    uint32_t offset; /* counted as line rows are */
    uint32_t discriminator;
};

struct jitscope_call_info {
    const char *linkage_name; /* the callee's symbol; NULL if that is its name, or unknown */
    uint32_t discriminator;   /* of the call */
    uint32_t column;          /* of the callee's definition; 0 if unknown */
};

struct jitscope_compiler_info {
    const char *linkage_name;               /* as above */
    const struct jitscope_call_info *calls; /* one for each inlined call, or NULL */
    const struct jitscope_discriminator_row *rows;
    size_t row_count;

    /* Only a JIT has these. */
    uint32_t isolate; /* where each thread has code of its own, that thread; 0 if the process shares it */
    bool is_osr;      /* it is entered in mid-loop, by on-stack replacement */
};

#endif
