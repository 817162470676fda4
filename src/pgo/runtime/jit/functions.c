#include "pgo/runtime/jit/functions.h"

#include <errno.h>

#include "base/sized.h"
#include "format/pgo/lightweight.h"
#include "pgo/runtime/jit/function_cell.h"
#include "pgo/runtime/jit/name_hash.h"
#include "pgo/runtime/jit/targets.h"

static size_t sites_before(const uint32_t *site_counts, unsigned kind) {
    size_t count = 0;
    while (kind--)
        count += site_counts[kind];
    return count;
}

static void start_sites(struct jitscope_rt *runtime, struct jitscope_rt_counts *counts) {
    struct jitscope_rt_site *site = counts->sites;
    for (unsigned kind = 0; kind < JITSCOPE_RT_KINDS; kind++) {
        for (unsigned index = 0; index < counts->cell->site_counts[kind]; index++) {
            uint64_t key = jitscope_key_of_jit_site(jitscope_site_number(counts->cell->id, kind, index));
            *site++ = (struct jitscope_rt_site){.key = key, .runtime = runtime, .kind = kind};
            runtime->has_sites = true;
        }
    }
}

static int make_counts(struct jitscope_rt *runtime, const struct jitscope_rt_record *record,
                       uint64_t identity, struct jitscope_rt_counts **counts_out) {
    size_t sites_size =
        sites_before(record->site_counts, JITSCOPE_RT_KINDS) * sizeof(struct jitscope_rt_site);
    struct jitscope_rt_counts *counts =
        jitscope_arena_allocate(&runtime->arena, 1, sizeof *counts + sites_size);
    if (!counts || JITSCOPE_ARRAY_RESERVE(&runtime->records, runtime->records.count + 1) < 0 ||
        jitscope_table_put(&runtime->counts, identity, (uintptr_t)counts) < 0)
        return -ENOMEM;
    int result = jitscope_rt_cell_make(runtime, record, &counts->cell);
    if (result < 0) {
        jitscope_table_remove(&runtime->counts, identity);
        return result;
    }
    start_sites(runtime, counts);
    runtime->records.items[runtime->records.count++] =
        jitscope_function_cell_record(counts->cell, jitscope_rt_profile_flags(runtime));
    runtime->map_digest = jitscope_lightweight_digest_add(runtime->map_digest, record);
    *counts_out = counts;
    return 0;
}

static int find_counts(struct jitscope_rt *runtime, const struct jitscope_rt_record *record,
                       struct jitscope_rt_counts **counts_out) {
    uint64_t identity = record->name_hash ^ jitscope_hash_u64(record->hash);
    struct jitscope_rt_counts *counts = jitscope_table_get_pointer(&runtime->counts, identity);
    if (!counts)
        return make_counts(runtime, record, identity, counts_out);
    const struct jitscope_function_cell *cell = counts->cell;
    if (cell->name_hash != record->name_hash || cell->counter_count != record->counter_count ||
        cell->bitmap_size != record->bitmap_size ||
        memcmp(cell->site_counts, record->site_counts, sizeof cell->site_counts) != 0)
        return -EEXIST;
    *counts_out = counts;
    return 0;
}

static int read_layout(const struct jitscope_rt *runtime, const struct jitscope_rt_layout *given,
                       struct jitscope_rt_record *record) {
    struct jitscope_rt_layout layout;
    int result = jitscope_sized_copy(&layout, sizeof layout, given, NULL);
    if (result < 0)
        return result;
    if (!layout.name || layout.reserved)
        return -EINVAL;
    *record = (struct jitscope_rt_record){.name = layout.name,
                                          .name_size = strnlen(layout.name, JITSCOPE_RT_MAX_COUNTERS + 1),
                                          .hash = layout.hash,
                                          .counter_count = layout.counter_count,
                                          .bitmap_size = layout.bitmap_size};
    memcpy(record->site_counts, layout.site_counts, sizeof record->site_counts);
    if (!jitscope_record_is_valid(record, jitscope_rt_profile_flags(runtime)))
        return -EINVAL;
    record->name_hash = jitscope_name_hash(record->name, record->name_size);
    return 0;
}

int jitscope_rt_function_register(struct jitscope_rt *runtime, const struct jitscope_rt_layout *layout,
                                  struct jitscope_rt_function **function_out) {
    struct jitscope_rt_record record;
    int result = read_layout(runtime, layout, &record);
    if (result < 0)
        return result;
    struct jitscope_rt_function *function = calloc(1, sizeof *function);
    if (!function)
        return -ENOMEM;
    function->runtime = runtime;
    pthread_mutex_lock(&runtime->lock);
    result = jitscope_table_put(&runtime->handles, (uintptr_t)function, (uintptr_t)function);
    if (result == 0)
        result = find_counts(runtime, &record, &function->counts);
    pthread_mutex_unlock(&runtime->lock);
    if (result < 0)
        jitscope_rt_function_unregister(function);
    else
        *function_out = function;
    return result;
}

void jitscope_rt_function_free(struct jitscope_rt_function *function) {
    free(function->addresses.items);
    free(function);
}

void jitscope_rt_function_unregister(struct jitscope_rt_function *function) {
    if (!function)
        return;
    struct jitscope_rt *runtime = function->runtime;
    pthread_mutex_lock(&runtime->lock);
    for (size_t i = 0; i < function->addresses.count; i++)
        if (jitscope_table_get_pointer(&runtime->claimants, function->addresses.items[i]) == function)
            jitscope_rt_address_remove(runtime, function->addresses.items[i]);
    jitscope_table_remove(&runtime->handles, (uintptr_t)function);
    pthread_mutex_unlock(&runtime->lock);
    jitscope_rt_function_free(function);
}

int jitscope_rt_function_add_address(struct jitscope_rt_function *function, uint64_t address) {
    struct jitscope_rt *runtime = function->runtime;
    pthread_mutex_lock(&runtime->lock);
    int result = JITSCOPE_ARRAY_RESERVE(&function->addresses, function->addresses.count + 1);
    if (result == 0)
        result = jitscope_rt_address_add(runtime, address, function->counts->cell->name_hash);
    if (result == 0 && (result = jitscope_table_put(&runtime->claimants, address, (uintptr_t)function)) < 0)
        jitscope_rt_address_remove(runtime, address);
    if (result == 0)
        function->addresses.items[function->addresses.count++] = address;
    pthread_mutex_unlock(&runtime->lock);
    return result;
}

static struct jitscope_rt_record record_of(const struct jitscope_rt_function *function) {
    return jitscope_function_cell_record(function->counts->cell,
                                         jitscope_rt_profile_flags(function->runtime));
}

void *jitscope_rt_function_counters(const struct jitscope_rt_function *function) {
    return (void *)record_of(function).counters;
}

uint8_t *jitscope_rt_function_bitmap(const struct jitscope_rt_function *function) {
    struct jitscope_rt_record record = record_of(function);
    return record.bitmap_size ? (uint8_t *)record.bitmap : NULL;
}

uint64_t jitscope_rt_function_count(const struct jitscope_rt_function *function, uint32_t index) {
    struct jitscope_rt_record record = record_of(function);
    if (index >= record.counter_count)
        return 0;
    if (function->runtime->flags & JITSCOPE_RT_BYTE_COUNTERS)
        return __atomic_load_n((const uint8_t *)record.counters + index, __ATOMIC_RELAXED) == 0;
    return __atomic_load_n((const uint64_t *)record.counters + index, __ATOMIC_RELAXED);
}

struct jitscope_rt_site *jitscope_rt_function_site(const struct jitscope_rt_function *function,
                                                   enum jitscope_rt_kind kind, uint32_t index) {
    const uint32_t *site_counts = function->counts->cell->site_counts;
    if ((unsigned)kind >= JITSCOPE_RT_KINDS || index >= site_counts[kind])
        return NULL;
    return &function->counts->sites[sites_before(site_counts, kind) + index];
}
