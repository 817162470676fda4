#include "pgo/profile/targets.h"

#include <errno.h>

static int by_address(const void *left, const void *right) {
    const struct jitscope_profraw_vtable *a = left, *b = right;
    return a->address != b->address ? JITSCOPE_COMPARE(a->address, b->address)
                                    : JITSCOPE_COMPARE(a->name_hash, b->name_hash);
}

static int read_vtables(struct jitscope_module_targets *targets,
                        const struct jitscope_profraw_module *module) {
    for (struct jitscope_reader records = module->vtables; jitscope_reader_left(&records);) {
        struct jitscope_profraw_vtable vtable =
            jitscope_profraw_read_vtable(&records, module->records.pointer_size);
        if (!vtable.address || !vtable.size)
            continue;
        struct jitscope_profraw_vtable *entry = JITSCOPE_ARRAY_PUSH(&targets->vtables);
        if (!entry)
            return -ENOMEM;
        *entry = vtable;
        jitscope_address_span_include(&targets->span, vtable.address, module->names_address);
        jitscope_address_span_include(&targets->span, vtable.address + vtable.size - 1,
                                      module->names_address);
    }
    JITSCOPE_ARRAY_SORT(&targets->vtables, by_address);
    return 0;
}

static int map_functions(struct jitscope_function_map *map, const struct jitscope_profraw_module *module) {
    if (jitscope_function_map_init(map, module) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < module->records.count; i++) {
        struct jitscope_profraw_record record = jitscope_profraw_record(&module->records, i);
        jitscope_function_map_add(map, &record);
    }
    return 0;
}

int jitscope_module_targets_init(struct jitscope_module_targets *targets,
                                 const struct jitscope_profraw_module *module,
                                 const struct jitscope_module_layout *layout, struct jitscope_slide slide) {
    if (slide.uniform) {
        targets->shared = &layout->functions;
        targets->slide = slide.distance;
    } else if (map_functions(&targets->own, module) < 0) {
        return -ENOMEM;
    }
    targets->span = slide.uniform ? layout->functions.span : targets->own.span;
    if (targets->span.low <= targets->span.high) {
        targets->span.low += targets->slide;
        targets->span.high += targets->slide;
    }
    return read_vtables(targets, module);
}

void jitscope_module_targets_free(struct jitscope_module_targets *targets) {
    jitscope_function_map_free(&targets->own);
    free(targets->vtables.items);
}

static int by_lowest_address(const void *left, const void *right) {
    const struct jitscope_module_targets *const *a = left, *const *b = right;
    return JITSCOPE_COMPARE((*a)->span.low, (*b)->span.low);
}

void jitscope_neighbours_settle(jitscope_neighbours *neighbours) {
    JITSCOPE_ARRAY_SORT(neighbours, by_lowest_address);
    for (size_t i = 1, highest = 0; i < neighbours->count; i++) {
        struct jitscope_module_targets *module = neighbours->items[i], *reaching = neighbours->items[highest];
        if (module->span.low <= reaching->span.high)
            module->isolated = reaching->isolated = true;
        if (module->span.high > reaching->span.high)
            highest = i;
    }
    size_t kept = 0;
    for (size_t i = 0; i < neighbours->count; i++)
        if (!neighbours->items[i]->isolated &&
            neighbours->items[i]->span.low <= neighbours->items[i]->span.high)
            neighbours->items[kept++] = neighbours->items[i];
    neighbours->count = kept;
}

/* An object points into its vtable, not at its start. */
static int vtable_holding(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const struct jitscope_profraw_vtable *vtable = item;
    return address < vtable->address ? -1 : address - vtable->address >= vtable->size;
}

static int module_holding(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const struct jitscope_module_targets *const *module = item;
    return address < (*module)->span.low ? -1 : address > (*module)->span.high;
}

static uint64_t name_within(const struct jitscope_module_targets *module, unsigned kind, uint64_t address) {
    if (kind == JITSCOPE_PROFILE_CALL_TARGETS)
        return jitscope_function_map_find(jitscope_targets_functions(module), address - module->slide);
    const struct jitscope_profraw_vtable *vtable =
        module->vtables.count
            ? bsearch(&address, module->vtables.items, module->vtables.count, sizeof *vtable, vtable_holding)
            : NULL;
    return vtable ? vtable->name_hash : 0;
}

uint64_t jitscope_targets_name(const struct jitscope_module_targets *caller,
                               const jitscope_neighbours *neighbours, unsigned kind, uint64_t address) {
    uint64_t name = name_within(caller, kind, address);
    if (name || caller->isolated || !neighbours->count)
        return name;
    struct jitscope_module_targets *const *callee =
        bsearch(&address, neighbours->items, neighbours->count, sizeof *callee, module_holding);
    return callee ? name_within(*callee, kind, address) : 0;
}
