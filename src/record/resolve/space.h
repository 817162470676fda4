/* The executable memory of one process at one moment. */
#ifndef JITSCOPE_RECORD_RESOLVE_SPACE_H
#define JITSCOPE_RECORD_RESOLVE_SPACE_H

#include <stdint.h>

#include "base/array.h"

struct jitscope_region {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    struct jitscope_binary *binary; /* NULL for generated code */
};

/* Zero it to start. */
struct jitscope_address_space {
    JITSCOPE_ARRAY(struct jitscope_region) regions; /* by address, and disjoint */
};

/* Replaces whatever the region overlaps. */
void jitscope_address_space_map(struct jitscope_address_space *space, struct jitscope_region region);

const struct jitscope_region *jitscope_address_space_find(const struct jitscope_address_space *space,
                                                          uint64_t address);

#endif
