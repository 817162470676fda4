#include "profiler/symbols/machine_code.h"

#include "base/must.h"
#include "profiler/arch/arch.h"

struct labels {
    JITSCOPE_ARRAY(struct jitscope_label) list;
    struct jitscope_table seen;
    struct jitscope_arena names;
};

/* A false target is harmless: it hardly ever lands on a symbol, and only those of real instructions are
   looked up. */
static void find_labels(struct jitscope_elf *image, const struct jitscope_range *range,
                        struct labels *labels) {
    const struct jitscope_arch *arch = jitscope_arch_find(jitscope_elf_machine(image));
    for (uint64_t offset = 0, target; arch && range->bytes && arch->next_target(range, &offset, &target);) {
        const char *name =
            jitscope_table_get(&labels->seen, target) ? NULL : jitscope_elf_symbol_at(image, target);
        if (!name)
            continue;
        jitscope_must_succeed(jitscope_table_put(&labels->seen, target, true));
        name = jitscope_must_have(jitscope_arena_copy(&labels->names, name, strlen(name)));
        JITSCOPE_MUST_APPEND(&labels->list, (struct jitscope_label){target, name});
    }
}

/* An object's code lacks its relocations, so its calls lead nowhere. The process has the real thing, unless
 * other code has taken its place; that shows, since relocations only fill in zeros. */
static void prefer_loaded_bytes(struct jitscope_range *range, struct jitscope_memory *memory,
                                struct jitscope_arena *arena) {
    enum { REWRITTEN_SHARE = 16 }; /* a JIT's linker may also rewrite a few instructions */
    const uint8_t *filed = range->bytes;
    uint8_t *loaded = jitscope_must_have(jitscope_arena_allocate(arena, range->size, 1));
    if (jitscope_memory_read(memory, range->address, loaded, range->size) != range->size)
        return;
    size_t differences = 0;
    for (size_t i = 0; i < range->size; i++)
        differences += filed[i] != 0 && filed[i] != loaded[i];
    if (differences <= range->size / REWRITTEN_SHARE)
        range->bytes = loaded;
}

void jitscope_machine_code_save(struct jitscope_writer *writer, uint64_t id, struct jitscope_elf *image,
                                uint64_t address, struct jitscope_memory *memory) {
    const struct jitscope_code *described;
    if (jitscope_elf_describe(image, address, &described) < 0)
        return;
    struct labels labels = {0};
    struct jitscope_arena arena = {0};
    struct jitscope_code code = *described;
    struct jitscope_range *ranges =
        jitscope_must_have(jitscope_arena_copy(&arena, code.ranges, code.range_count * sizeof *ranges));
    code.ranges = ranges;
    for (size_t i = 0; i < code.range_count; i++) {
        if (memory && ranges[i].bytes)
            prefer_loaded_bytes(&ranges[i], memory, &arena);
        find_labels(image, &ranges[i], &labels);
    }
    jitscope_writer_bytes(writer, id, &code, labels.list.items, labels.list.count);
    free(labels.list.items);
    jitscope_table_free(&labels.seen);
    jitscope_arena_free(&labels.names);
    jitscope_arena_free(&arena);
}
