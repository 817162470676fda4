#include "pgo/runtime/jit/targets.h"

#include <errno.h>

#include "pgo/runtime/jit/function_cell.h"
#include "pgo/runtime/jit/name_hash.h"

static void index_new_cells(struct jitscope_rt *runtime) {
    struct jitscope_value_cell *cell = __atomic_exchange_n(&runtime->unindexed, NULL, __ATOMIC_ACQUIRE);
    for (; cell; cell = cell->next_unindexed) {
        cell->next_with_value = jitscope_table_get_pointer(&runtime->cells_by_value, cell->value);
        if (cell->head.type == JITSCOPE_CELL_SKETCH ||
            jitscope_table_put(&runtime->cells_by_value, cell->value, (uintptr_t)cell) < 0) {
            cell->next_with_value = runtime->scanned;
            runtime->scanned = cell;
        }
    }
}

/* A sketch's thread may be giving the slot to another value, which must then stay. */
static void replace_value(uint64_t *value, uint64_t from, uint64_t to) {
    if (JITSCOPE_LOAD(*value) == from)
        __atomic_compare_exchange_n(value, &from, to, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

static void replace_in_list(struct jitscope_value_cell *cell, uint64_t from, uint64_t to) {
    for (; cell; cell = cell->next_with_value) {
        if (cell->head.type == JITSCOPE_CELL_VALUE) {
            replace_value(&cell->value, from, to);
            continue;
        }
        for (size_t i = 0; i < JITSCOPE_SKETCH_SLOTS; i++)
            replace_value(&((struct jitscope_sketch_cell *)cell)->slots[i].value, from, to);
    }
}

void jitscope_rt_address_remove(struct jitscope_rt *runtime, uint64_t address) {
    struct jitscope_address_cell *cell =
        (void *)(uintptr_t)jitscope_table_remove(&runtime->addresses, address);
    if (!cell)
        return;
    jitscope_table_remove(&runtime->claimants, address);
    index_new_cells(runtime);
    replace_in_list((void *)(uintptr_t)jitscope_table_remove(&runtime->cells_by_value, address), address,
                    cell->name_hash);
    replace_in_list(runtime->scanned, address, cell->name_hash);
    JITSCOPE_STORE(cell->address, 0);

    struct jitscope_rt_name *name = jitscope_table_get_pointer(&runtime->names, cell->name_hash);
    *(cell->previous_of_name ? &cell->previous_of_name->next_of_name : &name->addresses) = cell->next_of_name;
    if (cell->next_of_name)
        cell->next_of_name->previous_of_name = cell->previous_of_name;
    cell->next_of_name = runtime->unused_addresses;
    runtime->unused_addresses = cell;
}

int jitscope_rt_address_add(struct jitscope_rt *runtime, uint64_t address, uint64_t name_hash) {
    if (address == 0 || address == JITSCOPE_OTHER_VALUES)
        return -EINVAL;
    struct jitscope_address_cell *cell = jitscope_table_get_pointer(&runtime->addresses, address);
    if (cell && cell->name_hash == name_hash)
        return 0;
    jitscope_rt_address_remove(runtime, address);
    int result = runtime->unused_addresses ? 0
                                           : jitscope_cell_store_take(&runtime->store, sizeof *cell,
                                                                      (void **)&runtime->unused_addresses);
    cell = runtime->unused_addresses;
    if (result < 0 || (result = jitscope_table_put(&runtime->addresses, address, (uintptr_t)cell)) < 0)
        return result;
    runtime->unused_addresses = cell->next_of_name;

    struct jitscope_rt_name *name = jitscope_table_get_pointer(&runtime->names, name_hash);
    cell->previous_of_name = NULL;
    cell->next_of_name = name->addresses;
    if (name->addresses)
        name->addresses->previous_of_name = cell;
    name->addresses = cell;
    JITSCOPE_STORE(cell->name_hash, name_hash);
    JITSCOPE_STORE(cell->address, address);
    JITSCOPE_STORE(cell->head.type, JITSCOPE_CELL_ADDRESS);
    return 0;
}

int jitscope_rt_target_name(struct jitscope_rt *runtime, uint64_t address, const char *name) {
    struct jitscope_rt_record record = {.name = name,
                                        .name_size = name ? strnlen(name, JITSCOPE_RT_MAX_COUNTERS + 1) : 0};
    if (!jitscope_name_is_valid(record.name, record.name_size))
        return -EINVAL;
    record.name_hash = jitscope_name_hash(record.name, record.name_size);
    pthread_mutex_lock(&runtime->lock);
    struct jitscope_function_cell *cell;
    int result = jitscope_table_get(&runtime->names, record.name_hash)
                     ? 0
                     : jitscope_rt_cell_make(runtime, &record, &cell);
    if (result == 0)
        result = jitscope_rt_address_add(runtime, address, record.name_hash);
    /* The name now stays until it is forgotten, even if a function of that name had added the address. */
    if (result == 0)
        jitscope_table_remove(&runtime->claimants, address);
    pthread_mutex_unlock(&runtime->lock);
    return result;
}

void jitscope_rt_target_forget(struct jitscope_rt *runtime, uint64_t address) {
    pthread_mutex_lock(&runtime->lock);
    jitscope_rt_address_remove(runtime, address);
    pthread_mutex_unlock(&runtime->lock);
}
