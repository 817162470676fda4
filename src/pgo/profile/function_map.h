/* Where a module's functions were, from their addresses to the hashes of their names.
 *
 * Every function is added, but only the few that are called through pointers are looked up. So this is a
 * table of chains, to which adding takes no search. */
#ifndef JITSCOPE_PGO_PROFILE_FUNCTION_MAP_H
#define JITSCOPE_PGO_PROFILE_FUNCTION_MAP_H

#include "base/array.h"
#include "format/pgo/profraw.h"

struct jitscope_address_span {
    uint64_t low, high; /* inclusive; empty if low > high */
};

struct jitscope_mapped_function {
    uint64_t address, name_hash;
    uint32_t next;
};

struct jitscope_function_map {
    struct jitscope_mapped_function *functions; /* from 1, so that 0 ends a chain */
    uint32_t *chains;
    uint32_t count;
    unsigned shift; /* from a hash to a chain */
    uint64_t names_address;
    struct jitscope_address_span span; /* of the functions in the module's own image */
};

/* Makes room for all the records of a module. Returns 0 or -ENOMEM. */
int jitscope_function_map_init(struct jitscope_function_map *map,
                               const struct jitscope_profraw_module *module);

/* Accepts a zeroed map. */
void jitscope_function_map_free(struct jitscope_function_map *map);

/* Widens the span to an address, unless that is too far from the module's names to be in the same image, as
 * an interposed function may be. */
static inline void jitscope_address_span_include(struct jitscope_address_span *span, uint64_t address,
                                                 uint64_t names_address) {
    const uint64_t reach = UINT64_C(1) << 31;
    if (address - names_address + reach > 2 * reach)
        return;
    span->low = JITSCOPE_MIN(span->low, address);
    span->high = JITSCOPE_MAX(span->high, address);
}

static inline uint32_t *jitscope_function_map_chain(const struct jitscope_function_map *map,
                                                    uint64_t address) {
    return &map->chains[address * UINT64_C(0x9e3779b97f4a7c15) >> map->shift];
}

static inline void jitscope_function_map_add(struct jitscope_function_map *map,
                                             const struct jitscope_profraw_record *record) {
    if (!record->address || !record->name_hash)
        return;
    jitscope_address_span_include(&map->span, record->address, map->names_address);
    uint32_t *chain = jitscope_function_map_chain(map, record->address);
    struct jitscope_mapped_function *first = &map->functions[*chain];
    /* A linker may fold thousands of functions into one, which must not make a long chain. */
    if (first->address == record->address) {
        first->name_hash = JITSCOPE_MIN(first->name_hash, record->name_hash);
        return;
    }
    map->functions[++map->count] =
        (struct jitscope_mapped_function){record->address, record->name_hash, *chain};
    *chain = map->count;
}

/* Returns the hash of the name of the function at an address, or 0. Of functions that the linker folded into
 * one, LLVM names the one with the smallest hash. */
static inline uint64_t jitscope_function_map_find(const struct jitscope_function_map *map, uint64_t address) {
    uint64_t found = 0;
    for (uint32_t at = *jitscope_function_map_chain(map, address); at; at = map->functions[at].next)
        if (map->functions[at].address == address && (!found || map->functions[at].name_hash < found))
            found = map->functions[at].name_hash;
    return found;
}

#endif
