/* Finds the function at an address: by DWARF, or else by symbol, PLT stub or unwind entry. */
#include <errno.h>

#include "object/image_parts.h"
#include "object/plt.h"

static const char *name_of(struct jitscope_elf *image, const struct jitscope_symbol *symbol) {
    return jitscope_naming_symbol(&image->description.naming, jitscope_symbols_name(&image->symbols, symbol));
}

static const char *name_stub(struct jitscope_elf *image, uint64_t address,
                             struct jitscope_interval *stub_out) {
    const char *target = jitscope_plt_target(&image->layout, &image->symbols, address, stub_out);
    return target ? jitscope_naming_stub(&image->description.naming, target) : NULL;
}

/* The part of a span that no symbol claims, around an address that none holds. */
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

/* A symbol with no size ends where its unwind entry does, and never reaches into another. */
static bool find_extent(struct jitscope_elf *image, const struct jitscope_symbol *symbol, uint64_t address,
                        struct jitscope_interval *span_out) {
    struct jitscope_interval entry;
    *span_out = symbol->span;
    if (!symbol->size_is_guessed)
        return true;
    if (!jitscope_frame_entries_find(&image->frame_entries, symbol->span.start, &entry))
        return !jitscope_frame_entries_find(&image->frame_entries, address, &entry);
    span_out->size = JITSCOPE_MIN(span_out->size, jitscope_interval_end(entry) - span_out->start);
    return jitscope_interval_holds(*span_out, address);
}

static int describe_without_dwarf(struct jitscope_elf *image, uint64_t address) {
    struct jitscope_code *code = &image->description.code;
    const struct jitscope_symbol *symbol = jitscope_symbols_find(&image->symbols, address);
    struct jitscope_interval span;
    if (symbol && find_extent(image, symbol, address, &span))
        code->name = name_of(image, symbol);
    else
        code->name = name_stub(image, address, &span);
    if (!code->name) {
        struct jitscope_interval entry;
        if (!jitscope_frame_entries_find(&image->frame_entries, address, &entry))
            return image->description.naming.failed ? -ENOMEM : -ENOENT;
        span = between_symbols(image, entry, address);
    }
    return jitscope_description_add_range(&image->description, &image->layout, span);
}

static int describe_body(struct jitscope_elf *image, struct jitscope_unit *unit, struct jitscope_body *body) {
    struct jitscope_description *description = &image->description;
    int result = jitscope_description_add_function(description, &image->units, unit, &body->function);
    const struct jitscope_symbol *symbol = jitscope_symbols_at(&image->symbols, body->span.start);
    if (!description->code.name && symbol)
        description->code.name = name_of(image, symbol);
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
    int result =
        jitscope_elf_need(image, JITSCOPE_ELF_SYMBOLS | JITSCOPE_ELF_UNITS | JITSCOPE_ELF_FRAME_ENTRIES);
    if (result < 0 || (result = jitscope_units_find(&image->units, address, &unit)) < 0)
        return result;

    jitscope_description_begin(description);
    struct jitscope_body *body = unit ? JITSCOPE_INTERVALS_FIND(&unit->bodies, address) : NULL;
    result = body ? describe_body(image, unit, body) : describe_without_dwarf(image, address);
    if (result == 0 && !covers(description, address))
        result = -ENOENT;
    if (result == 0 && unit)
        result = jitscope_description_add_lines(description, unit);
    return result < 0 ? result : jitscope_description_finish(description, image->bias);
}

int jitscope_elf_describe(struct jitscope_elf *image, uint64_t address,
                          const struct jitscope_code **code_out) {
    int result = describe(image, address - image->bias);
    if (result == 0)
        *code_out = &image->description.code;
    return result;
}

const char *jitscope_elf_symbol_at(struct jitscope_elf *image, uint64_t address) {
    address -= image->bias;
    if (!jitscope_layout_area(&image->layout, (struct jitscope_interval){address, 1}) ||
        jitscope_elf_need(image, JITSCOPE_ELF_SYMBOLS) < 0)
        return NULL;
    const struct jitscope_symbol *symbol = jitscope_symbols_at(&image->symbols, address);
    if (symbol)
        return name_of(image, symbol);
    struct jitscope_interval stub;
    const char *name = name_stub(image, address, &stub);
    return name && stub.start == address ? name : NULL;
}
