#include "object/folding.h"

#include "base/buffer.h"
#include "base/text.h"
#include "object/compression.h"
#include "object/demangle.h"

/* A function that only returns zero may stand for thousands. */
enum { MAX_NAMES = 32 };

struct folded {
    const struct jitscope_symbols *symbols;
    /* A library's aliases, such as malloc and __libc_malloc, share their code too. */
    bool has_library_aliases;
    const struct jitscope_symbol *functions[MAX_NAMES];
    const char *names[MAX_NAMES];
    size_t count;
    size_t left_out;
};

bool jitscope_folding_may_be_linkers(Elf *elf) {
    GElf_Shdr header;
    struct jitscope_reader comment =
        jitscope_compression_contents(elf, jitscope_section_named(elf, ".comment", &header));
    return memmem(comment.data, comment.size, "LLD", strlen("LLD")) ||
           memmem(comment.data, comment.size, "mold", strlen("mold")) ||
           jitscope_section_named(elf, ".note.gnu.gold-version", &header);
}

static bool is_reserved(const char *symbol) {
    return *symbol == '_' && !jitscope_demangle_applies(symbol);
}

static bool is_inner_name_of(const char *inner, const char *outer) {
    return is_reserved(inner) && strstr(inner, outer + strspn(outer, "_"));
}

static bool suggests_aliases(const struct jitscope_symbols *symbols, const struct jitscope_symbol *symbol) {
    const char *name = jitscope_symbols_name(symbols, symbol);
    return symbol->is_indirect || strchr(name, '@') ||
           (!symbols->linker_may_fold && !jitscope_demangle_applies(name) &&
            (symbol->binding == STB_WEAK || is_reserved(name)));
}

static bool is_alias(const struct folded *folded, size_t index, const struct jitscope_symbol *symbol,
                     const char *name) {
    const char *known = jitscope_symbols_name(folded->symbols, folded->functions[index]);
    const char *other = jitscope_symbols_name(folded->symbols, symbol);
    if (name == folded->names[index])
        return true;
    if (jitscope_demangle_applies(known) && jitscope_demangle_applies(other))
        return false;
    return folded->has_library_aliases || is_inner_name_of(known, other) || is_inner_name_of(other, known);
}

static void add_symbol(struct folded *folded, const struct jitscope_symbol *symbol, const char *name) {
    size_t index = 0;
    while (index < folded->count && !is_alias(folded, index, symbol, name))
        index++;
    if (index == MAX_NAMES) {
        folded->left_out++;
    } else if (index == folded->count ||
               jitscope_symbols_prefer(folded->symbols, symbol, folded->functions[index])) {
        folded->functions[index] = symbol;
        folded->names[index] = name;
        folded->count += index == folded->count;
    }
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* gcc's DWARF gives a static C++ function no parameters. */
static bool spells(const char *start, const char *name) {
    return start && jitscope_text_starts_with(name, start) && strchr("(", name[strlen(start)]);
}

const char *jitscope_folding_name(struct jitscope_naming *naming, const struct jitscope_symbols *symbols,
                                  const struct jitscope_symbol *symbol, const char *first) {
    struct jitscope_aliases aliases = jitscope_symbols_aliases(symbols, symbol);
    struct folded folded = {.symbols = symbols};
    if (aliases.count < 2)
        return NULL;
    for (size_t i = 0; i < aliases.count; i++)
        folded.has_library_aliases |= suggests_aliases(symbols, &aliases.items[i]);
    for (size_t i = 0; i < aliases.count; i++) {
        const char *name = jitscope_naming_symbol(naming, jitscope_symbols_name(symbols, &aliases.items[i]));
        if (name && *name)
            add_symbol(&folded, &aliases.items[i], name);
    }
    if (folded.count < 2)
        return NULL;

    qsort(folded.names, folded.count, sizeof *folded.names, compare_names);
    size_t leader = folded.count - 1;
    while (leader > 0 && !spells(first, folded.names[leader]))
        leader--;
    struct jitscope_buffer text = {0};
    jitscope_buffer_printf(&text, "%s", folded.names[leader]);
    for (size_t i = 0; i < folded.count; i++)
        if (i != leader)
            jitscope_buffer_printf(&text, " | %s", folded.names[i]);
    if (folded.left_out)
        jitscope_buffer_printf(&text, " | (%zu more)", folded.left_out);
    return jitscope_naming_keep(naming, &text);
}
