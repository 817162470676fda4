#include "profiler/vm/vm.h"

#include <fnmatch.h>

#include "base/must.h"
#include "profiler/vm/module.h"
#include "profiler/vm/spelling.h"

/* A VM whose strings are UTF-16 may spell a character beyond U+FFFF as two surrogates, which start so. */
enum { SURROGATE_LEAD = 0xed };

static struct jitscope_vm_symbol split(const char *symbol, const char *module) {
    struct jitscope_vm_symbol parsed = {.name = symbol, .name_length = strlen(symbol)};
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm && !parsed.vm; vm++)
        if ((*vm)->parse_symbol && (*vm)->parse_symbol(symbol, module, &parsed))
            parsed.vm = *vm;
    return parsed;
}

struct jitscope_vm_symbol jitscope_vm_symbol_parse(const char *symbol, const char *module) {
    struct jitscope_vm_symbol parsed = split(symbol, module);
    if (memchr(parsed.name, SURROGATE_LEAD, parsed.name_length)) {
        char *name = parsed.mended_name = jitscope_must_have(strndup(parsed.name, parsed.name_length));
        jitscope_text_join_surrogates(name);
        jitscope_spelling_set_name(&parsed, name, name + strlen(name));
    }
    char *path = parsed.mended_file = jitscope_spelling_url_path(parsed.file, parsed.file_length);
    if (path)
        jitscope_spelling_set_file(&parsed, path, path + strlen(path));
    return parsed;
}

void jitscope_vm_symbol_free(struct jitscope_vm_symbol *symbol) {
    free(symbol->mended_name);
    free(symbol->mended_file);
}

char *jitscope_vm_symbol_detach_script(const char *symbol, const char *name, const char *script) {
    const struct jitscope_vm *vm = split(symbol, "").vm;
    return vm && vm->detach_script ? vm->detach_script(symbol, name, script) : NULL;
}

bool jitscope_vm_names_match(const char *in_perf_map, const char *other) {
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm; vm++) {
        const char *prefix = (*vm)->perf_map_prefix;
        const char *bare = prefix ? jitscope_spelling_after(in_perf_map, prefix) : NULL;
        if (bare && *bare && strcmp(bare, other) == 0)
            return true;
    }
    return strcmp(in_perf_map, other) == 0;
}

bool jitscope_vm_owns_binary(const char *path) {
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm; vm++)
        if ((*vm)->binaries && fnmatch((*vm)->binaries, jitscope_text_base_name(path), FNM_EXTMATCH) == 0)
            return true;
    return false;
}

bool jitscope_vm_is_entry(const char *name) {
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm; vm++)
        if ((*vm)->entry && jitscope_text_starts_with(name, (*vm)->entry))
            return true;
    return false;
}

const struct jitscope_vm_reader *jitscope_vm_find_reader(const char *path, bool is_program,
                                                         bool (*exports)(void *binary, const char *symbol),
                                                         void *binary) {
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm; vm++) {
        const struct jitscope_vm_reader *reader = (*vm)->reader;
        if (reader &&
            (is_program || fnmatch(reader->libraries, jitscope_text_base_name(path), FNM_EXTMATCH) == 0) &&
            exports(binary, reader->telltale))
            return reader;
    }
    return NULL;
}
