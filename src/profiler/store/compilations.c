/* Turns descriptions into compilations, and groups those into functions. */
#include <inttypes.h>

#include "base/text.h"
#include "object/demangle.h"
#include "profiler/store/loader.h"
#include "profiler/store/texts.h"
#include "profiler/vm/vm.h"

static uint64_t hash_pointers(const void *first, const void *second) {
    return jitscope_hash_u64(jitscope_hash_u64((uintptr_t)first) ^ (uintptr_t)second);
}

static bool has_same_name(const struct jitscope_function *a, const struct jitscope_function *b) {
    return a->name == b->name && a->module == b->module && a->kind == b->kind;
}

static bool is_same(const struct jitscope_function *a, const struct jitscope_function *b) {
    return has_same_name(a, b) && a->file == b->file && a->line == b->line;
}

/* Returns the function that `matches`, adding this one if there is none. Equal keys take neighbouring ones.
 */
static uint32_t find_or_add(struct jitscope_loader *loader, struct jitscope_table *table, uint64_t key,
                            const struct jitscope_function *function,
                            bool (*matches)(const struct jitscope_function *,
                                            const struct jitscope_function *)) {
    struct jitscope_recording *recording = loader->recording;
    for (uint64_t number; (number = jitscope_table_get(table, key)); key++)
        if (matches(&recording->functions.items[number - 1], function))
            return (uint32_t)(number - 1);
    JITSCOPE_MUST_APPEND(&recording->functions, *function);
    jitscope_must_succeed(jitscope_table_put(table, key, recording->functions.count));
    return (uint32_t)(recording->functions.count - 1);
}

bool jitscope_loader_places_differ(const struct jitscope_function *a, const struct jitscope_function *b) {
    return (*a->file && *b->file && a->file != b->file) || (a->line && b->line && a->line != b->line);
}

uint32_t jitscope_loader_function(struct jitscope_loader *loader, struct jitscope_function function) {
    uint64_t key = hash_pointers(function.name, function.module);
    uint32_t index = find_or_add(loader, &loader->functions_by_name, key, &function, has_same_name);
    struct jitscope_function *first = &loader->recording->functions.items[index];
    if (jitscope_loader_places_differ(first, &function)) {
        key ^= hash_pointers(function.file, (const void *)(uintptr_t)function.line);
        return find_or_add(loader, &loader->functions_by_place, key, &function, is_same);
    }
    if (!*first->file)
        first->file = function.file;
    if (!first->line)
        first->line = function.line;
    return index;
}

static const char *text_of(const struct jitscope_loader *loader, uint32_t number) {
    return jitscope_strings_text(&loader->recording->texts, number);
}

static struct jitscope_range range_of(const struct jitscope_loader *loader,
                                      const struct jitscope_description *code, uint32_t index) {
    if (code->route == JITSCOPE_ROUTE_BINARY)
        return loader->binary_ranges.items[code->first_range + index];
    const struct jitscope_placement *placement = &loader->map.placements.items[code->first_range + index];
    return (struct jitscope_range){placement->start, placement->size, NULL};
}

static void unpack_jit_symbol(struct jitscope_recording *recording, struct jitscope_compilation *compilation,
                              struct jitscope_function *function) {
    struct jitscope_vm_symbol parsed = jitscope_vm_symbol_parse(compilation->symbol, function->module);
    char *demangled = *compilation->symbol == '_' ? jitscope_demangle(compilation->symbol) : NULL;
    if (demangled)
        function->name = jitscope_recording_take_text(recording, demangled);
    else if (parsed.name != compilation->symbol)
        function->name = jitscope_recording_text_part(recording, parsed.name, parsed.name_length);
    if (parsed.file) {
        function->file = jitscope_recording_text_part(recording, parsed.file, parsed.file_length);
        function->line = parsed.line;
    }
    if (parsed.tier && !*compilation->tier)
        compilation->tier = jitscope_recording_text(recording, parsed.tier);
    jitscope_vm_symbol_free(&parsed);
    if (!*function->module)
        function->module = jitscope_recording_text(recording, "[jit]");
}

uint32_t jitscope_loader_compilation(struct jitscope_loader *loader, uint32_t description) {
    struct jitscope_recording *recording = loader->recording;
    struct jitscope_description *code = &loader->descriptions.items[description];
    if (code->subject != JITSCOPE_NONE)
        return code->subject;

    struct jitscope_compilation compilation = {.symbol = text_of(loader, code->name),
                                               .tier = text_of(loader, code->tier),
                                               .address = range_of(loader, code, 0).address,
                                               .unloaded = JITSCOPE_NEVER,
                                               .size = code->size,
                                               .pid = code->pid,
                                               .route = code->route};
    struct jitscope_function function = {compilation.symbol, text_of(loader, code->module),
                                         text_of(loader, code->file), code->line, JITSCOPE_FUNCTION_NATIVE};
    if (code->route != JITSCOPE_ROUTE_BINARY) {
        int64_t from = loader->map.placements.items[code->first_range].from;
        int64_t until = loader->map.placements.items[code->current_range].until;
        compilation.loaded = (uint64_t)JITSCOPE_MAX(from, 0);
        if (until != INT64_MAX)
            compilation.unloaded = (uint64_t)JITSCOPE_MAX(until, 0);
        function.kind = JITSCOPE_FUNCTION_JIT;
        unpack_jit_symbol(recording, &compilation, &function);
    }
    if (!*function.name)
        function.name = jitscope_recording_take_text(
            recording, jitscope_must_format("%s+0x%" PRIx64, jitscope_text_base_name(function.module),
                                            compilation.address));
    compilation.function = jitscope_loader_function(loader, function);
    code->subject = (uint32_t)recording->compilations.count;
    JITSCOPE_MUST_APPEND(&recording->compilations, compilation);
    return code->subject;
}

void jitscope_loader_want_details(struct jitscope_loader *loader, uint32_t description) {
    struct jitscope_recording *recording = loader->recording;
    uint32_t index = jitscope_loader_compilation(loader, description);
    struct jitscope_compilation *compilation = &recording->compilations.items[index];
    if (compilation->details)
        return;
    const struct jitscope_description *code = &loader->descriptions.items[description];
    const struct jitscope_function *function = &recording->functions.items[compilation->function];
    struct jitscope_range *ranges = jitscope_recording_allocate(recording, code->range_count, sizeof *ranges);
    for (uint32_t i = 0; i < code->range_count; i++)
        ranges[i] = range_of(loader, code, i);
    struct jitscope_details *details = jitscope_recording_allocate(recording, 1, sizeof *details);
    details->code = (struct jitscope_code){.struct_size = sizeof details->code,
                                           .name = function->name,
                                           .ranges = ranges,
                                           .range_count = code->range_count,
                                           .module = function->module,
                                           .tier = *compilation->tier ? compilation->tier : NULL,
                                           .file = *function->file ? function->file : NULL,
                                           .line = function->line};
    compilation->details = details;
}

static void apply_unloads(struct jitscope_loader *loader) {
    for (size_t i = 0; i < loader->map.placements.count; i++) {
        struct jitscope_placement *placement = &loader->map.placements.items[i];
        const struct jitscope_description *code = &loader->descriptions.items[placement->description];
        uint64_t stored = jitscope_table_get(&loader->unload_times, placement->description);
        if (!stored)
            stored = jitscope_table_get(&loader->unload_times, code->object);
        if (stored && loader->map.spaces.items[placement->space].pid == code->pid)
            placement->until = JITSCOPE_MIN(placement->until, (int64_t)(stored - 1));
    }
}

/* Such an entry is counted only when it also comes by another route, or has samples. */
static bool may_be_data(const struct jitscope_loader *loader, const struct jitscope_description *code) {
    if (code->route != JITSCOPE_ROUTE_PERF_MAP)
        return false;
    struct jitscope_vm_symbol parsed = jitscope_vm_symbol_parse(text_of(loader, code->name), "");
    jitscope_vm_symbol_free(&parsed);
    return parsed.may_be_data;
}

void jitscope_loader_add_compilations(struct jitscope_loader *loader) {
    jitscope_code_map_settle(&loader->map);
    apply_unloads(loader);
    jitscope_loader_merge_restatements(loader);
    jitscope_loader_merge_twins(loader);
    for (uint32_t i = 0; i < loader->descriptions.count; i++) {
        const struct jitscope_description *code = &loader->descriptions.items[i];
        if (code->range_count == 0 || code->superseded || code->route == JITSCOPE_ROUTE_BINARY ||
            may_be_data(loader, code))
            continue;
        if (loader->flags & JITSCOPE_LOAD_ALL_DETAILS)
            jitscope_loader_want_details(loader, i);
        else
            jitscope_loader_compilation(loader, i);
    }
}

static int compare_events(const void *left, const void *right) {
    const struct jitscope_recorded_event *a = left, *b = right;
    if (a->time != b->time)
        return JITSCOPE_COMPARE(a->time, b->time);
    return a->subject != b->subject ? JITSCOPE_COMPARE(a->subject, b->subject)
                                    : JITSCOPE_COMPARE(a->kind, b->kind);
}

void jitscope_loader_finish_events(struct jitscope_loader *loader) {
    struct jitscope_recording *recording = loader->recording;
    JITSCOPE_ARRAY_SORT(&recording->events, compare_events);
    size_t kept = 0;
    for (size_t i = 0; i < recording->events.count; i++) {
        struct jitscope_recorded_event event = recording->events.items[i];
        const struct jitscope_description *description = &loader->descriptions.items[event.subject];
        event.subject = description->subject;
        if (event.subject != JITSCOPE_NONE && !description->superseded)
            recording->events.items[kept++] = event;
    }
    recording->events.count = kept;
}
