#include "profiler/report/feedback/symbols.h"

#include "base/must.h"
#include "base/text.h"
#include "pgo/sample/write.h"

#define STUB_SUFFIX "@plt"

/* A binary's addresses are those of its file, and a JIT's those of its process. */
static uint64_t entry_key(const struct jitscope_recording *recording,
                          const struct jitscope_compilation *beside, uint64_t address) {
    uint64_t space =
        beside->pid ? beside->pid : (uintptr_t)recording->functions.items[beside->function].module;
    return jitscope_hash_u64(space) ^ address;
}

void jitscope_feedback_symbols_init(struct jitscope_feedback_symbols *symbols,
                                    const struct jitscope_recording *recording,
                                    struct jitscope_sample_names *names) {
    *symbols = (struct jitscope_feedback_symbols){.recording = recording, .names = names};
    for (size_t i = 0; i < recording->compilations.count; i++) {
        const struct jitscope_compilation *compilation = &recording->compilations.items[i];
        uint64_t key = entry_key(recording, compilation, compilation->address);
        /* Where a JIT has used an address twice, it names nothing. */
        uint64_t number = jitscope_table_get(&symbols->by_entry, key) ? UINT64_MAX : i + 1;
        if (compilation->details)
            jitscope_must_succeed(jitscope_table_put(&symbols->by_entry, key, number));
    }
}

void jitscope_feedback_symbols_deinit(struct jitscope_feedback_symbols *symbols) {
    jitscope_table_free(&symbols->by_entry);
}

/* Without what an optimiser added after it had read the profile, as in "parse.llvm.123" or "parse.cold.1".
 * The front end's suffix stays, and so does the number by which a linker of IR tells namesakes apart. */
static size_t source_length(const char *symbol) {
    static const char *const suffixes[] = {".llvm.", ".part.",      ".cold",   ".specialized.",
                                           ".isra.", ".constprop.", ".__part."};
    size_t length = strlen(symbol);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(suffixes); i++) {
        const char *found = strstr(symbol, suffixes[i]);
        /* Rust spells "::" as two dots. */
        if (found && found > symbol && found[-1] != '.')
            length = JITSCOPE_MIN(length, (size_t)(found - symbol));
    }
    return length;
}

static uint32_t add_symbol(struct jitscope_feedback_symbols *symbols, const char *symbol) {
    char *name = jitscope_must_format("%.*s", (int)source_length(symbol), symbol);
    if (jitscope_text_ends_with(name, STUB_SUFFIX))
        name[strlen(name) - strlen(STUB_SUFFIX)] = '\0';
    /* A name that was demangled, or made up for code that has none, is no symbol. */
    bool fits = *name && !strpbrk(name, " :<([+") && jitscope_text_is_printable(name) &&
                jitscope_sample_name_fits_text(name);
    uint32_t number = fits ? jitscope_sample_name_add(symbols->names, name, strlen(name)) : 0;
    free(name);
    return number;
}

uint32_t jitscope_feedback_symbol_of(struct jitscope_feedback_symbols *symbols,
                                     const struct jitscope_compilation *compilation, uint32_t inline_call) {
    const struct jitscope_details *details = compilation->details;
    if (!details)
        return 0;
    if (!inline_call)
        return add_symbol(symbols,
                          details->info.linkage_name ? details->info.linkage_name : compilation->symbol);
    const char *linkage_name = details->info.calls ? details->info.calls[inline_call - 1].linkage_name : NULL;
    return add_symbol(symbols,
                      linkage_name ? linkage_name : details->code.inline_calls[inline_call - 1].name);
}

uint32_t jitscope_feedback_symbol_at(struct jitscope_feedback_symbols *symbols,
                                     const struct jitscope_compilation *caller, uint64_t address) {
    const struct jitscope_recording *recording = symbols->recording;
    uint64_t number = jitscope_table_get(&symbols->by_entry, entry_key(recording, caller, address));
    if (number && number != UINT64_MAX)
        return jitscope_feedback_symbol_of(symbols, &recording->compilations.items[number - 1], 0);
    for (size_t i = 0; i < caller->details->label_count; i++)
        if (caller->details->labels[i].address == address)
            return add_symbol(symbols, caller->details->labels[i].name);
    return 0;
}
