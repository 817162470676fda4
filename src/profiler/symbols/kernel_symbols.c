#include "profiler/symbols/kernel_symbols.h"

#include "base/file.h"
#include "base/must.h"
#include "base/text.h"

/* The list gives no sizes, and lacks the code that was loaded since it was read. */
enum { LARGEST_FUNCTION = 128 * 1024 };

/* "ADDRESS TYPE NAME", and for a module's "\t[MODULE]". */
static bool parse_symbol(char *line, struct jitscope_kernel_symbol *symbol_out) {
    symbol_out->address = strtoull(line, &line, 16);
    if (symbol_out->address == 0 || strnlen(line, sizeof " T ") < sizeof " T " || !strchr("TtWw", line[1]))
        return false;
    line += strlen(" T ");
    symbol_out->name = strsep(&line, "\t");
    symbol_out->module = line ? line : "[kernel.kallsyms]";
    /* Those label the padding before a function. */
    return !jitscope_text_starts_with(symbol_out->name, "__pfx_");
}

/* Of several names for one address, the kernel lists the best first. */
static int compare_symbols(const void *left, const void *right) {
    const struct jitscope_kernel_symbol *a = left, *b = right;
    return a->address != b->address ? JITSCOPE_COMPARE(a->address, b->address)
                                    : JITSCOPE_COMPARE(b->name, a->name);
}

struct jitscope_kernel_symbols jitscope_kernel_symbols_read(void) {
    struct jitscope_kernel_symbols symbols = {0};
    char *rest = jitscope_file_read("/proc/kallsyms", &symbols.text) == 0 ? (char *)symbols.text.data : NULL;
    struct jitscope_kernel_symbol symbol;
    for (char *line; (line = strsep(&rest, "\n"));)
        if (parse_symbol(line, &symbol))
            JITSCOPE_MUST_APPEND(&symbols.list, symbol);
    JITSCOPE_ARRAY_SORT(&symbols.list, compare_symbols);
    return symbols;
}

void jitscope_kernel_symbols_free(struct jitscope_kernel_symbols *symbols) {
    free(symbols->list.items);
    jitscope_buffer_free(&symbols->text);
}

const struct jitscope_kernel_symbol *
jitscope_kernel_symbols_find(const struct jitscope_kernel_symbols *symbols, uint64_t address) {
    size_t low = 0, high = symbols->list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->list.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct jitscope_kernel_symbol *symbol = low ? &symbols->list.items[low - 1] : NULL;
    return symbol && address - symbol->address < LARGEST_FUNCTION ? symbol : NULL;
}
