#include "object/naming.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "base/text.h"
#include "object/demangle.h"

void jitscope_naming_free(struct jitscope_naming *naming) {
    jitscope_strings_free(&naming->texts);
    jitscope_table_free(&naming->names);
}

const char *jitscope_naming_keep(struct jitscope_naming *naming, struct jitscope_buffer *text) {
    const char *kept =
        text->failed ? NULL : jitscope_strings_intern(&naming->texts, (const char *)text->data);
    naming->failed |= !kept;
    jitscope_buffer_free(text);
    return kept;
}

static const char *remember(struct jitscope_naming *naming, const void *key, const char *text) {
    if (text && jitscope_table_put(&naming->names, (uintptr_t)key, (uintptr_t)text) < 0)
        naming->failed = true;
    return text;
}

static const char *spell(struct jitscope_naming *naming, const char *symbol, const char *suffix) {
    char *name = jitscope_demangle_function(symbol);
    struct jitscope_buffer text = {.failed = !name};
    if (name)
        jitscope_buffer_bytes(&text, name, strlen(name));
    jitscope_buffer_string(&text, suffix);
    free(name);
    return jitscope_naming_keep(naming, &text);
}

const char *jitscope_naming_symbol(struct jitscope_naming *naming, const char *symbol) {
    const char *known = jitscope_table_get_pointer(&naming->names, (uintptr_t)symbol);
    return known ? known : remember(naming, symbol, spell(naming, symbol, ""));
}

const char *jitscope_naming_stub(struct jitscope_naming *naming, const char *symbol) {
    return spell(naming, symbol, "@plt");
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(jitscope_entry_attribute(*entry, name, &attribute));
    return text && *text ? text : NULL;
}

static const char *linkage_name(Dwarf_Die *entry) {
    const char *name = text_attribute(entry, DW_AT_linkage_name);
    return name ? name : text_attribute(entry, DW_AT_MIPS_linkage_name);
}

static const char *mangled_name(Dwarf_Die *entry) {
    const char *name = linkage_name(entry);
    return name && jitscope_demangle_applies(name) ? name : NULL;
}

const char *jitscope_naming_linkage_name(Dwarf_Die *entry, const char *name) {
    const char *symbol = linkage_name(entry);
    return symbol && name && strcmp(symbol, name) == 0 ? NULL : symbol;
}

static bool has_scoped_names(const struct jitscope_unit *unit) {
    enum { CXX_17 = 0x2a, CXX_20 = 0x2b }; /* newer than our <dwarf.h> */
    Dwarf_Die entry = unit->root;
    int language = dwarf_srclang(&entry);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 || language == CXX_17 ||
           language == CXX_20 || language == DW_LANG_Rust;
}

static bool is_julia(const struct jitscope_unit *unit) {
    Dwarf_Die entry = unit->root;
    return dwarf_srclang(&entry) == DW_LANG_Julia;
}

/* Julia ends the name of an inlined function with a semicolon, and numbers its symbols. */
static const char *julia_name(struct jitscope_naming *naming, const char *name) {
    struct jitscope_buffer text = {0};
    jitscope_buffer_printf(&text, "%.*s", (int)strlen(name) - (name[1] && jitscope_text_ends_with(name, ";")),
                           name);
    return jitscope_naming_keep(naming, &text);
}

/* Steps from a scope to the child that is, or encloses, `target`. Entries lie in the order of the tree. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *target) {
    Dwarf_Die child, next;
    if (dwarf_child(scope, &child) != 0)
        return false;
    while (dwarf_siblingof(&child, &next) == 0 && next.addr <= target->addr)
        child = next;
    *scope = child;
    return child.addr <= target->addr;
}

static void append_scope(struct jitscope_buffer *text, Dwarf_Die *scope, const char *function_name) {
    const char *name = dwarf_diename(scope);
    int tag = dwarf_tag(scope);
    if (tag == DW_TAG_lexical_block)
        return;
    if (!name && tag == DW_TAG_namespace)
        name = "(anonymous namespace)";
    else if (!name)
        name = jitscope_text_starts_with(function_name, "operator()") ? "{lambda}" : "{unnamed type}";
    jitscope_buffer_printf(text, "%s::", name);
}

/* gcc gives no mangled name to a function that other files cannot call. */
static const char *qualified_name(struct jitscope_naming *naming, Dwarf_Die *declaration, const char *name) {
    struct jitscope_buffer text = {0};
    Dwarf_Die scope;
    int depth = dwarf_diecu(declaration, &scope, NULL, NULL) ? 0 : JITSCOPE_MAX_ENTRY_DEPTH;
    while (depth++ < JITSCOPE_MAX_ENTRY_DEPTH && step_towards(&scope, declaration) &&
           scope.addr != declaration->addr)
        append_scope(&text, &scope, name);
    jitscope_buffer_printf(&text, "%s", name);
    return jitscope_naming_keep(naming, &text);
}

Dwarf_Die jitscope_naming_placed_entry(struct jitscope_naming *naming, Dwarf_Die *entry) {
    Dwarf_Attribute line;
    const char *name =
        jitscope_entry_attribute(*entry, DW_AT_decl_line, &line) ? NULL : text_attribute(entry, DW_AT_name);
    if (!name || !jitscope_text_starts_with(name, "operator()"))
        return *entry;
    Dwarf_Die declaration = jitscope_entry_declaration(*entry), placed = *entry, scope;
    const char *key = (const char *)declaration.addr + 1; /* within the entry, so that it is no name's */
    const void *known = jitscope_table_get_pointer(&naming->names, (uintptr_t)key);
    if (known)
        return *(Dwarf_Die *)memcpy(&placed, known, sizeof placed);
    int depth = dwarf_diecu(&declaration, &scope, NULL, NULL) ? 0 : JITSCOPE_MAX_ENTRY_DEPTH;
    while (depth++ < JITSCOPE_MAX_ENTRY_DEPTH && step_towards(&scope, &declaration) &&
           scope.addr != declaration.addr)
        placed = scope;
    naming->failed |=
        !remember(naming, key, jitscope_strings_intern_bytes(&naming->texts, &placed, sizeof placed));
    return placed;
}

/* In C a public alias is the better name: malloc, where DWARF says __libc_malloc. But any other symbol of the
 * same code may be that of another function, folded into this one. */
static bool is_public_name(const struct jitscope_symbols *symbols, const struct jitscope_symbol *alias,
                           const char *name) {
    return alias->binding != STB_LOCAL &&
           (jitscope_symbols_aliases(symbols, alias).count == 1 ||
            (*name == '_' && strstr(name, jitscope_symbols_name(symbols, alias))) ||
            (!symbols->linker_may_fold && (*name == '_' || alias->binding == STB_WEAK)));
}

const char *jitscope_naming_function(struct jitscope_naming *naming, const struct jitscope_symbols *symbols,
                                     const struct jitscope_unit *unit, Dwarf_Die *entry) {
    Dwarf_Die declaration = jitscope_entry_declaration(*entry);
    const char *known = jitscope_table_get_pointer(&naming->names, (uintptr_t)declaration.addr);
    if (known)
        return known;

    const char *symbol = mangled_name(entry), *name = text_attribute(entry, DW_AT_name);
    if (name && is_julia(unit))
        return remember(naming, declaration.addr, julia_name(naming, name));
    if (!symbol && name && has_scoped_names(unit))
        return remember(naming, declaration.addr, qualified_name(naming, &declaration, name));

    const struct jitscope_symbol *alias =
        jitscope_table_get_pointer(&unit->symbols, (uintptr_t)declaration.addr);
    if (!symbol && alias && (!name || is_public_name(symbols, alias, name)))
        symbol = jitscope_symbols_name(symbols, alias);
    if (!symbol)
        symbol = name;
    return symbol && *symbol ? remember(naming, declaration.addr, jitscope_naming_symbol(naming, symbol))
                             : NULL;
}

static const char *skip_current_folder(const char *path) {
    while (jitscope_text_starts_with(path, "./"))
        path += strlen("./");
    return path;
}

const char *jitscope_naming_path(struct jitscope_naming *naming, Dwarf_Die *unit_entry, const char *path) {
    if (!path)
        return NULL;
    struct jitscope_buffer text = {0};
    const char *folder = text_attribute(unit_entry, DW_AT_comp_dir);
    /* Distributions record a relative folder, which libdw has already put before the unit's own files. */
    if (path[0] != '/' && folder && folder[0] == '/')
        jitscope_buffer_printf(&text, "%s%s", folder, jitscope_text_ends_with(folder, "/") ? "" : "/");
    jitscope_buffer_printf(&text, "%s", skip_current_folder(path));
    for (char *dot; !text.failed && (dot = strstr((char *)text.data, "/./"));)
        memmove(dot, dot + strlen("/."), strlen(dot + strlen("/.")) + 1);
    return jitscope_naming_keep(naming, &text);
}
