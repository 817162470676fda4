#include "pgo/runtime/jit/function_cell.h"

#include <errno.h>

void jitscope_rt_record_clear(const struct jitscope_rt_record *record, uint64_t flags) {
    uint8_t *bytes = (uint8_t *)record->counters;
    for (size_t i = 0; i < record->counter_count; i++) {
        if (flags & JITSCOPE_PROFRAW_BYTE_COVERAGE)
            __atomic_store_n(&bytes[i], JITSCOPE_PROFRAW_NOT_RUN, __ATOMIC_RELAXED);
        else
            __atomic_store_n((uint64_t *)record->counters + i, 0, __ATOMIC_RELAXED);
    }
    memset((uint8_t *)record->bitmap, 0, record->bitmap_size);
}

/* A cell counts as soon as it has a type, so all that can fail comes first. */
int jitscope_rt_cell_make(struct jitscope_rt *runtime, const struct jitscope_rt_record *record,
                          struct jitscope_function_cell **cell_out) {
    uint64_t flags = jitscope_rt_profile_flags(runtime);
    struct jitscope_function_cell shape = {.name_hash = record->name_hash,
                                           .hash = record->hash,
                                           .name_size = record->name_size,
                                           .counter_count = record->counter_count,
                                           .bitmap_size = record->bitmap_size};
    memcpy(shape.site_counts, record->site_counts, sizeof shape.site_counts);
    struct jitscope_function_cell *cell;
    int result =
        jitscope_cell_store_take(&runtime->store, jitscope_function_cell_size(&shape, flags), (void **)&cell);
    if (result < 0)
        return result;
    /* The address of a cell with sites is never used again, even after its runtime is gone. */
    shape.id = (uintptr_t)cell / JITSCOPE_CELL_ALIGNMENT;
    memcpy(&cell->name_hash, &shape.name_hash, sizeof shape - sizeof shape.head);
    struct jitscope_rt_record own = jitscope_function_cell_record(cell, flags);
    memcpy((char *)own.name, record->name, record->name_size);
    jitscope_rt_record_clear(&own, flags);
    if (!jitscope_table_get(&runtime->names, own.name_hash)) {
        struct jitscope_rt_name *name = jitscope_arena_allocate(&runtime->arena, 1, sizeof *name);
        if (!name || jitscope_table_put(&runtime->names, own.name_hash, (uintptr_t)name) < 0)
            return -ENOMEM;
        *name = (struct jitscope_rt_name){.hash = own.name_hash, .text = own.name};
    }
    JITSCOPE_STORE(cell->head.type, JITSCOPE_CELL_FUNCTION);
    *cell_out = cell;
    return 0;
}
