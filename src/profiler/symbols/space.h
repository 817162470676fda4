/* The executable memory of one process at one moment. */
#ifndef JITSCOPE_PROFILER_SYMBOLS_SPACE_H
#define JITSCOPE_PROFILER_SYMBOLS_SPACE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct jitscope_region {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    struct jitscope_binary *binary; /* NULL for generated code */
    bool is_jitdump;                /* the mapping by which a JIT announces one */
    bool may_be_copy;               /* anonymous memory took the binary's place: see copied_text.h */
};

static inline uint64_t jitscope_region_file_offset(const struct jitscope_region *region, uint64_t address) {
    return address - region->start + region->file_offset;
}

/* Zero it to start. Each region holds a reference to its binary. */
struct jitscope_address_space {
    JITSCOPE_ARRAY(struct jitscope_region) regions; /* by address, and disjoint */
};

void jitscope_address_space_copy(struct jitscope_address_space *copy,
                                 const struct jitscope_address_space *space);
void jitscope_address_space_free(struct jitscope_address_space *space);

/* Replaces whatever the region overlaps, except that generated code only marks a binary as `may_be_copy`.
 * Takes over the region's reference. */
void jitscope_address_space_map(struct jitscope_address_space *space, struct jitscope_region region);

/* Whether mapping the region would put a binary over other code, or other code over a binary. */
bool jitscope_address_space_would_change_a_binary(const struct jitscope_address_space *space,
                                                  struct jitscope_region region);

const struct jitscope_region *jitscope_address_space_find(const struct jitscope_address_space *space,
                                                          uint64_t address);

#endif
