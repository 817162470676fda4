#include "pgo/profile/function_map.h"

#include <errno.h>

enum { HASH_BITS = 64 };

int jitscope_function_map_init(struct jitscope_function_map *map,
                               const struct jitscope_profraw_module *module) {
    size_t most = module->records.count;
    if (most >= UINT32_MAX)
        return -ENOMEM;
    unsigned shift = __builtin_clzll(most | 1);
    *map = (struct jitscope_function_map){.functions = malloc((most + 1) * sizeof *map->functions),
                                          .chains =
                                              calloc((size_t)1 << (HASH_BITS - shift), sizeof *map->chains),
                                          .shift = shift,
                                          .names_address = module->names_address,
                                          .span = {UINT64_MAX, 0}};
    if (!map->functions || !map->chains)
        return -ENOMEM;
    map->functions[0] = (struct jitscope_mapped_function){0};
    return 0;
}

void jitscope_function_map_free(struct jitscope_function_map *map) {
    free(map->functions);
    free(map->chains);
}
