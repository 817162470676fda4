/* The executable memory of one process at one moment. */
#ifndef JITSCOPE_RECORD_RESOLVE_SPACE_H
#define JITSCOPE_RECORD_RESOLVE_SPACE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct jitscope_region {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    struct jitscope_binary *binary; /* NULL for generated code */
    bool is_jitdump;                /* the mapping by which a JIT announces one */
};

/* Zero it to start. */
struct jitscope_address_space {
    JITSCOPE_ARRAY(struct jitscope_region) regions; /* by address, and disjoint */
};

/* Replaces whatever the region overlaps. */
void jitscope_address_space_map(struct jitscope_address_space *space, struct jitscope_region region);

/* Whether mapping the region would put a binary over other code, or other code over a binary. */
bool jitscope_address_space_would_change_a_binary(const struct jitscope_address_space *space,
                                                  struct jitscope_region region);

const struct jitscope_region *jitscope_address_space_find(const struct jitscope_address_space *space,
                                                          uint64_t address);

#endif
