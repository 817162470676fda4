/* Recording and reading a JIT's value sites. */
#include <errno.h>

#include "pgo/runtime/jit/state.h"
#include "pgo/runtime/values.h"

__attribute__((noinline)) static void record_slowly(struct jitscope_rt_site *site, uint64_t value) {
    struct jitscope_rt *runtime = site->runtime;
    struct jitscope_cell_lists lists = {&site->cells,
                                        site->kind == JITSCOPE_RT_CALL_TARGET ? &runtime->unindexed : NULL};
    jitscope_value_count(&runtime->store, site->key, value, 1, lists);
}

void jitscope_rt_site_record(struct jitscope_rt_site *site, uint64_t value) {
    if (site->kind == JITSCOPE_RT_MEMOP_SIZE)
        value = jitscope_size_class(value);
    if (!jitscope_value_try_count(site->key, value))
        record_slowly(site, value);
}

/* The same variable, but initial-exec: generated code needs it at one offset in every thread. */
extern __thread struct jitscope_rt_table *static_thread_table __asm__("jitscope_thread_table")
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

ptrdiff_t jitscope_rt_table_offset(void) {
    return (intptr_t)&static_thread_table - (intptr_t)__builtin_thread_pointer();
}

uint64_t jitscope_rt_site_key(const struct jitscope_rt_site *site) {
    return site->key;
}

/* Makes the values of all a name's addresses, past and present, equal. */
static void hash_named_targets(const struct jitscope_rt *runtime, struct jitscope_site_values *site_values) {
    for (size_t i = 0; i < site_values->count; i++) {
        const struct jitscope_address_cell *cell =
            jitscope_table_get_pointer(&runtime->addresses, site_values->items[i].value);
        if (cell)
            site_values->items[i].value = cell->name_hash;
    }
}

static struct jitscope_rt_value describe(const struct jitscope_rt_site *site,
                                         const struct jitscope_site_value *entry) {
    const struct jitscope_rt_name *name =
        site->kind == JITSCOPE_RT_CALL_TARGET
            ? jitscope_table_get_pointer(&site->runtime->names, entry->value)
            : NULL;
    if (!name)
        return (struct jitscope_rt_value){entry->value, entry->count, NULL};
    return (struct jitscope_rt_value){name->addresses ? name->addresses->address : 0, entry->count,
                                      name->text};
}

int jitscope_rt_site_read(const struct jitscope_rt_site *site, struct jitscope_rt_value *values,
                          size_t capacity, struct jitscope_rt_summary *summary_out) {
    struct jitscope_rt_summary summary = {0};
    struct jitscope_site_values site_values = {0};
    pthread_mutex_lock(&site->runtime->lock);
    for (const struct jitscope_value_cell *cell = JITSCOPE_LOAD(site->cells); cell; cell = cell->next_at_site)
        summary.max_error += jitscope_cell_read_values(cell, 0, &site_values);
    if (site->kind == JITSCOPE_RT_CALL_TARGET)
        hash_named_targets(site->runtime, &site_values);
    jitscope_site_values_combine(&site_values);
    for (size_t i = 0; i < site_values.count; i++) {
        summary.total += site_values.items[i].count;
        if (summary.value_count < capacity && site_values.items[i].value != JITSCOPE_OTHER_VALUES)
            values[summary.value_count++] = describe(site, &site_values.items[i]);
    }
    pthread_mutex_unlock(&site->runtime->lock);
    free(site_values.items);
    if (site_values.failed)
        return -ENOMEM;
    *summary_out = summary;
    return 0;
}
