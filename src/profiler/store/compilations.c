#include "profiler/store/compilations.h"

#include <inttypes.h>

#include "base/text.h"
#include "object/demangle.h"
#include "profiler/model/mark.h"
#include "profiler/store/isolates.h"
#include "profiler/store/texts.h"
#include "profiler/vm/vm.h"

/* ---- Functions ---- */

static uint32_t hash_pointers(const void *first, const void *second) {
    return (uint32_t)jitscope_hash_u64(jitscope_hash_u64((uintptr_t)first) ^ (uintptr_t)second);
}

static bool has_same_name(const struct jitscope_function *a, const struct jitscope_function *b) {
    return a->name == b->name && a->module == b->module && a->kind == b->kind;
}

static bool is_same(const struct jitscope_function *a, const struct jitscope_function *b) {
    return has_same_name(a, b) && a->file == b->file && a->line == b->line && a->column == b->column;
}

/* Returns the function that `matches`, adding this one if there is none. */
static uint32_t find_or_add(struct jitscope_catalog *catalog, struct jitscope_hash_index *index,
                            uint32_t hash, const struct jitscope_function *function,
                            bool (*matches)(const struct jitscope_function *,
                                            const struct jitscope_function *)) {
    struct jitscope_recording *recording = catalog->recording;
    jitscope_must_succeed(jitscope_hash_index_make_room(index));
    struct jitscope_hash_slot *slot = jitscope_hash_index_first(index, hash);
    for (; slot->number; slot = jitscope_hash_index_next(index, slot))
        if (matches(&recording->functions.items[slot->number - 1], function))
            return slot->number - 1;
    JITSCOPE_MUST_APPEND(&recording->functions, *function);
    jitscope_hash_index_fill(index, slot, hash, (uint32_t)recording->functions.count);
    return (uint32_t)(recording->functions.count - 1);
}

uint32_t jitscope_compilations_find_function(struct jitscope_catalog *catalog,
                                             struct jitscope_function function) {
    uint32_t hash = hash_pointers(function.name, function.module);
    uint32_t index = find_or_add(catalog, &catalog->functions_by_name, hash, &function, has_same_name);
    struct jitscope_function *first = &catalog->recording->functions.items[index];
    if (jitscope_function_places_differ(first, &function)) {
        hash ^= hash_pointers(function.file,
                              (const void *)(uintptr_t)jitscope_table_pair(function.column, function.line));
        return find_or_add(catalog, &catalog->functions_by_place, hash, &function, is_same);
    }
    if (!*first->file)
        first->file = function.file;
    if (!first->line)
        first->line = function.line;
    if (!first->column)
        first->column = function.column;
    if (!*first->linkage_name)
        first->linkage_name = function.linkage_name;
    return index;
}

void jitscope_compilations_mark_shared_lines(struct jitscope_recording *recording) {
    struct jitscope_table by_line = {0};
    for (size_t i = 0; i < recording->functions.count; i++) {
        struct jitscope_function *function = &recording->functions.items[i];
        if (!function->column)
            continue;
        uint64_t key = jitscope_table_pair(hash_pointers(function->name, function->file), function->line);
        struct jitscope_function *other = jitscope_table_get_pointer(&by_line, key);
        if (other)
            other->shares_line = function->shares_line = true;
        else
            jitscope_must_succeed(jitscope_table_put(&by_line, key, (uintptr_t)function));
    }
    jitscope_table_free(&by_line);
}

/* ---- Compilations ---- */

enum jitscope_frame_owner jitscope_compilations_owner_of(struct jitscope_catalog *catalog, const char *path) {
    uint64_t known = jitscope_table_get(&catalog->module_owners, (uintptr_t)path);
    if (!known) {
        known = 1 + (jitscope_vm_owns_binary(path) ? JITSCOPE_OWNER_RUNTIME : JITSCOPE_OWNER_PROGRAM);
        jitscope_must_succeed(jitscope_table_put(&catalog->module_owners, (uintptr_t)path, known));
    }
    return (enum jitscope_frame_owner)(known - 1);
}

static void unpack_jit_symbol(struct jitscope_recording *recording, struct jitscope_compilation *compilation,
                              struct jitscope_function *function) {
    struct jitscope_vm_symbol parsed = jitscope_vm_symbol_parse(compilation->symbol, function->module);
    char *demangled = *compilation->symbol == '_' ? jitscope_demangle(compilation->symbol) : NULL;
    if (demangled) {
        function->name = jitscope_recording_take_text(recording, demangled);
        function->linkage_name = compilation->symbol;
    } else if (parsed.name != compilation->symbol) {
        function->name = jitscope_recording_text_part(recording, parsed.name, parsed.name_length);
    }
    if (parsed.file) {
        function->file = jitscope_recording_text_part(recording, parsed.file, parsed.file_length);
        function->line = parsed.line;
        function->column = parsed.column;
    }
    if (parsed.tier && !*compilation->tier)
        compilation->tier = jitscope_recording_text(recording, parsed.tier);
    compilation->is_osr |= parsed.is_osr;
    compilation->frame_kind = parsed.is_interpreted ? JITSCOPE_FRAME_INTERPRETED : JITSCOPE_FRAME_JIT;
    compilation->owner = parsed.is_runtime ? JITSCOPE_OWNER_RUNTIME : JITSCOPE_OWNER_PROGRAM;
    jitscope_vm_symbol_free(&parsed);
}

static void classify_kernel_function(struct jitscope_function *function) {
    function->kind = JITSCOPE_FUNCTION_KERNEL;
    if (strcmp(function->module, jitscope_mark_module(JITSCOPE_MARK_WAITING)) == 0)
        function->kind = JITSCOPE_FUNCTION_OFF_CPU;
    else if (strcmp(function->module, jitscope_mark_module(JITSCOPE_MARK_UNEXPLAINED)) == 0)
        function->kind = JITSCOPE_FUNCTION_UNSAMPLED;
    function->is_mark = function->kind != JITSCOPE_FUNCTION_KERNEL ||
                        strcmp(function->module, jitscope_mark_module(JITSCOPE_MARK_KERNEL)) == 0;
}

static void take_lifetime(const struct jitscope_code_map *map, const struct jitscope_mapped_code *code,
                          struct jitscope_compilation *compilation) {
    int64_t from = map->placements.items[code->first].from,
            until = map->placements.items[code->current].until;
    compilation->loaded = (uint64_t)JITSCOPE_MAX(from, 0);
    if (until != INT64_MAX)
        compilation->unloaded = (uint64_t)JITSCOPE_MAX(until, 0);
}

uint32_t jitscope_compilations_find(struct jitscope_catalog *catalog, uint32_t code) {
    struct jitscope_recording *recording = catalog->recording;
    struct jitscope_catalog_entry *entry = &catalog->entries.items[code];
    if (entry->subject != JITSCOPE_NONE)
        return entry->subject;

    const struct jitscope_mapped_code *mapped = &catalog->map.codes.items[code];
    const struct jitscope_provenance *provenance = jitscope_catalog_provenance(catalog, code);
    struct jitscope_compilation compilation = {.symbol = mapped->name,
                                               .tier = provenance->tier,
                                               .build_id = provenance->build_id,
                                               .address = jitscope_catalog_range(catalog, code, 0).address,
                                               .unloaded = JITSCOPE_NEVER,
                                               .size = entry->size,
                                               .pid = mapped->pid,
                                               .isolate = provenance->isolate,
                                               .route = mapped->route,
                                               .is_in_object = mapped->object != JITSCOPE_NONE,
                                               .is_osr = provenance->flags & JITSCOPE_CODE_IS_OSR};
    struct jitscope_function function = {.name = mapped->name,
                                         .module = provenance->module,
                                         .file = provenance->file,
                                         .line = entry->line,
                                         .column = provenance->column,
                                         .linkage_name = provenance->linkage_name};
    if (mapped->route == JITSCOPE_ROUTE_MEMORY) {
        compilation.loaded = provenance->time;
        compilation.frame_kind = JITSCOPE_FRAME_JIT;
        compilation.owner =
            provenance->flags & JITSCOPE_CODE_IS_RUNTIME ? JITSCOPE_OWNER_RUNTIME : JITSCOPE_OWNER_PROGRAM;
    } else if (mapped->route != JITSCOPE_ROUTE_BINARY) {
        take_lifetime(&catalog->map, mapped, &compilation);
        unpack_jit_symbol(recording, &compilation, &function);
    } else if (provenance->flags & JITSCOPE_CODE_IS_KERNEL) {
        compilation.frame_kind = JITSCOPE_FRAME_KERNEL;
        compilation.owner = JITSCOPE_OWNER_RUNTIME;
        classify_kernel_function(&function);
    } else {
        compilation.owner = jitscope_compilations_owner_of(catalog, function.module);
    }
    if (provenance->flags & JITSCOPE_CODE_IS_INTERPRETED) {
        compilation.frame_kind = JITSCOPE_FRAME_INTERPRETED;
        compilation.owner = JITSCOPE_OWNER_PROGRAM;
        function.kind = JITSCOPE_FUNCTION_JIT;
    }
    if (mapped->route != JITSCOPE_ROUTE_BINARY) {
        function.kind = JITSCOPE_FUNCTION_JIT;
        function.module = *function.module ? function.module : jitscope_recording_text(recording, "[jit]");
    }
    compilation.is_osr |= *compilation.tier && jitscope_text_ends_with(compilation.tier, "OSR");
    if (!*function.name)
        function.name = jitscope_recording_take_text(
            recording, jitscope_must_format("%s+0x%" PRIx64, jitscope_text_base_name(function.module),
                                            compilation.address));
    compilation.function = jitscope_compilations_find_function(catalog, function);
    entry->subject = (uint32_t)recording->compilations.count;
    JITSCOPE_MUST_APPEND(&recording->compilations, compilation);
    return entry->subject;
}

uint32_t jitscope_compilations_find_detailed(struct jitscope_catalog *catalog, uint32_t code) {
    struct jitscope_recording *recording = catalog->recording;
    uint32_t index = jitscope_compilations_find(catalog, code);
    struct jitscope_compilation *compilation = &recording->compilations.items[index];
    if (compilation->details)
        return index;

    uint32_t range_count = catalog->map.codes.items[code].range_count;
    const struct jitscope_function *function = &recording->functions.items[compilation->function];
    struct jitscope_range *ranges = jitscope_recording_allocate(recording, range_count, sizeof *ranges);
    for (uint32_t i = 0; i < range_count; i++)
        ranges[i] = jitscope_catalog_range(catalog, code, i);
    struct jitscope_details *details = jitscope_recording_allocate(recording, 1, sizeof *details);
    details->code = (struct jitscope_code){.struct_size = sizeof details->code,
                                           .name = function->name,
                                           .ranges = ranges,
                                           .range_count = range_count,
                                           .module = function->module,
                                           .tier = *compilation->tier ? compilation->tier : NULL,
                                           .file = *function->file ? function->file : NULL,
                                           .line = function->line};
    /* One function may have several symbols: a destructor's variants, or a header's static in each file. */
    const char *linkage_name = jitscope_catalog_provenance(catalog, code)->linkage_name;
    linkage_name = *linkage_name ? linkage_name : function->linkage_name;
    details->info.linkage_name = *linkage_name ? linkage_name : NULL;
    compilation->details = details;
    return index;
}

/* A VM that is read may also write a jitdump or a map, which knows when the code came and went. */
static void mark_duplicate_of(struct jitscope_catalog *catalog, struct jitscope_compilation *compilation) {
    struct jitscope_occupants occupants;
    int64_t time = (int64_t)compilation->loaded;
    jitscope_code_map_find(&catalog->map, jitscope_code_map_space(&catalog->map, compilation->pid, time),
                           compilation->address, time, &occupants);
    if (occupants.count != 1)
        return;
    uint32_t code = catalog->map.placements.items[occupants.candidates[0]].code;
    uint32_t index = catalog->entries.items[code].subject;
    if (index == JITSCOPE_NONE)
        return;
    struct jitscope_compilation *other = &catalog->recording->compilations.items[index];
    other->is_duplicate = true;
    compilation->loaded = other->loaded;
    compilation->unloaded = other->unloaded;
    compilation->isolate = other->isolate;
}

static void add_generated(struct jitscope_catalog *catalog, uint32_t number,
                          struct jitscope_isolates *isolates) {
    const struct jitscope_mapped_code *code = &catalog->map.codes.items[number];
    uint32_t isolate = jitscope_catalog_provenance(catalog, number)->isolate;
    bool may_be_data = false;
    if (!isolate && (code->route == JITSCOPE_ROUTE_PERF_MAP || code->route == JITSCOPE_ROUTE_JITDUMP)) {
        struct jitscope_vm_symbol parsed = jitscope_vm_symbol_parse(code->name, "");
        isolate = jitscope_isolates_find(isolates, code, jitscope_catalog_range(catalog, number, 0).address,
                                         &parsed);
        may_be_data = parsed.may_be_data && code->route == JITSCOPE_ROUTE_PERF_MAP;
        jitscope_vm_symbol_free(&parsed);
    }
    /* What may be data is counted only when it also comes by another route, or has samples. */
    if (code->superseded || may_be_data)
        return;
    uint32_t index = catalog->flags & JITSCOPE_LOAD_ALL_DETAILS
                         ? jitscope_compilations_find_detailed(catalog, number)
                         : jitscope_compilations_find(catalog, number);
    catalog->recording->compilations.items[index].isolate = isolate;
}

void jitscope_compilations_add_generated(struct jitscope_catalog *catalog) {
    jitscope_code_map_settle(&catalog->map);
    jitscope_must_succeed(
        JITSCOPE_ARRAY_RESERVE(&catalog->recording->compilations, catalog->map.codes.count));
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&catalog->recording->functions, catalog->map.codes.count));
    struct jitscope_isolates isolates = {0};
    for (uint32_t i = 0; i < catalog->map.codes.count; i++)
        if (catalog->map.codes.items[i].range_count > 0 &&
            catalog->map.codes.items[i].route != JITSCOPE_ROUTE_BINARY)
            add_generated(catalog, i, &isolates);
    jitscope_isolates_free(&isolates);
    for (size_t i = 0; i < catalog->recording->compilations.count; i++) {
        struct jitscope_compilation *compilation = &catalog->recording->compilations.items[i];
        if (compilation->route == JITSCOPE_ROUTE_MEMORY && !jitscope_compilation_is_bytecode(compilation))
            mark_duplicate_of(catalog, compilation);
    }
}
