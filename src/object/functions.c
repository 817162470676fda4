/* Finds the function at an address: by DWARF, or else by PLT stub, symbol or unwind entry. */
#include <errno.h>

#include "object/folding.h"
#include "object/image_parts.h"

static const char *name_of(struct jitscope_elf *image, const struct jitscope_symbol *symbol) {
    struct jitscope_naming *naming = &image->description.naming;
    const char *folded = jitscope_folding_name(naming, &image->symbols, symbol, NULL);
    return folded ? folded : jitscope_naming_symbol(naming, jitscope_symbols_name(&image->symbols, symbol));
}

static void take_linkage_name(struct jitscope_elf *image, const struct jitscope_symbol *symbol) {
    const char *linkage_name = jitscope_symbols_name(&image->symbols, symbol),
               *name = image->description.code.name;
    if (name && strcmp(linkage_name, name) != 0)
        image->description.info.linkage_name = linkage_name;
}

static const char *name_stub(struct jitscope_elf *image, const struct jitscope_stub *stub) {
    const struct jitscope_symbol *resolver =
        stub->resolver ? jitscope_symbols_at(&image->symbols, stub->resolver) : NULL;
    const char *target = resolver ? jitscope_symbols_name(&image->symbols, resolver) : stub->symbol;
    return target ? jitscope_naming_stub(&image->description.naming, target) : stub->section;
}

/* The part of a span around an address that no symbol within the span claims. */
static struct jitscope_interval between_symbols(const struct jitscope_elf *image,
                                                struct jitscope_interval span, uint64_t address) {
    uint64_t start = span.start, end = jitscope_interval_end(span);
    size_t rank = JITSCOPE_INTERVALS_RANK(&image->symbols.list, address);
    const struct jitscope_symbol *symbols = image->symbols.list.items;
    if (rank > 0 && jitscope_interval_end(symbols[rank - 1].span) <= address)
        start = JITSCOPE_MAX(start, jitscope_interval_end(symbols[rank - 1].span));
    if (rank < image->symbols.list.count)
        end = JITSCOPE_MIN(end, symbols[rank].span.start);
    return (struct jitscope_interval){start, end - start};
}

static int describe_without_dwarf(struct jitscope_elf *image, uint64_t address) {
    const struct jitscope_symbol *symbol = jitscope_symbols_find(&image->symbols, address);
    struct jitscope_interval span;
    if (symbol) {
        image->description.code.name = name_of(image, symbol);
        take_linkage_name(image, symbol);
        span = symbol->span;
    } else if (!jitscope_frame_entries_find(&image->frame_entries, address, &span)) {
        return -ENOENT;
    }
    return jitscope_description_add_range(&image->description, &image->layout,
                                          between_symbols(image, span, address));
}

static int describe_body(struct jitscope_elf *image, struct jitscope_unit *unit, struct jitscope_body *body) {
    struct jitscope_description *description = &image->description;
    struct jitscope_code *code = &description->code;
    int result = jitscope_description_add_function(description, &image->units, unit, &body->function);
    uint64_t entry = description->ranges.count ? description->ranges.items[0].address : body->span.start;
    const struct jitscope_symbol *symbol = jitscope_symbols_at(&image->symbols, entry);
    const char *folded =
        symbol ? jitscope_folding_name(&description->naming, &image->symbols, symbol, code->name) : NULL;
    if (folded)
        code->name = folded;
    else if (!code->name && symbol)
        code->name = name_of(image, symbol);
    if (symbol && !description->info.linkage_name)
        take_linkage_name(image, symbol);
    return result;
}

static bool covers(const struct jitscope_description *description, uint64_t address) {
    for (size_t i = 0; i < description->ranges.count; i++)
        if (address - description->ranges.items[i].address < description->ranges.items[i].size)
            return true;
    return false;
}

static int describe(struct jitscope_elf *image, uint64_t address) {
    struct jitscope_description *description = &image->description;
    struct jitscope_unit *unit;
    int result = jitscope_elf_need(image, JITSCOPE_ELF_UNITS);
    if (result < 0 || (result = jitscope_units_find(&image->units, address, &unit)) < 0)
        return result;

    jitscope_description_begin(description);
    struct jitscope_body *body = unit ? JITSCOPE_INTERVALS_FIND(&unit->bodies, address) : NULL;
    struct jitscope_stub stub;
    if (body) {
        result = describe_body(image, unit, body);
    } else if (jitscope_plt_find(&image->plt, address, &stub)) {
        description->code.name = name_stub(image, &stub);
        result = jitscope_description_add_range(description, &image->layout, stub.span);
    } else {
        result = describe_without_dwarf(image, address);
    }
    if (result == 0 && !covers(description, address))
        result = -ENOENT;
    if (result == 0 && unit)
        result = jitscope_description_add_lines(description, &image->units, unit);
    return result < 0 ? result : jitscope_description_finish(description, image->bias);
}

int jitscope_elf_describe(struct jitscope_elf *image, uint64_t address,
                          const struct jitscope_code **code_out) {
    int result = describe(image, address - image->bias);
    jitscope_large_dwarf_trim(&image->large);
    if (result == 0)
        *code_out = &image->description.code;
    return result;
}

const struct jitscope_compiler_info *jitscope_elf_compiler_info(const struct jitscope_elf *image) {
    return &image->description.info;
}

const char *jitscope_elf_symbol_at(struct jitscope_elf *image, uint64_t address) {
    address -= image->bias;
    if (!jitscope_layout_area(&image->layout, (struct jitscope_interval){address, 1}) ||
        jitscope_elf_need(image, JITSCOPE_ELF_SYMBOLS) < 0)
        return NULL;
    struct jitscope_stub stub;
    if (jitscope_plt_find(&image->plt, address, &stub))
        return stub.span.start == address ? name_stub(image, &stub) : NULL;
    const struct jitscope_symbol *symbol = jitscope_symbols_at(&image->symbols, address);
    return symbol ? name_of(image, symbol) : NULL;
}
