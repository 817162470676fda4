#include "profiler/inspect/companions.h"

#include "base/clock.h"
#include "base/must.h"
#include "object/named_places.h"
#include "profiler/vm/vm.h"

/* A script may start a VM again and again, whose symbols should be indexed once. */
#define IDLE_LIFE_OF_VM (5 * JITSCOPE_SECOND)
#define SWEEP_INTERVAL JITSCOPE_SECOND
enum { NEW_BEFORE_SWEEP = 32 };

static void close_companion(struct jitscope_companion *companion) {
    if (companion)
        jitscope_binary_release(companion->binary);
    free(companion);
}

void jitscope_companions_free(struct jitscope_companions *companions) {
    for (size_t i = 0; i < companions->by_serial.capacity; i++)
        close_companion((void *)(uintptr_t)companions->by_serial.entries[i].value);
    jitscope_table_free(&companions->by_serial);
}

static bool exports(void *image, const char *name) {
    struct jitscope_interval span;
    return jitscope_elf_find_export(image, name, &span);
}

static const struct jitscope_vm_reader *find_reader(struct jitscope_binary *binary) {
    struct jitscope_elf *image = jitscope_binary_mapped_image(binary);
    if (jitscope_elf_machine(image) != jitscope_elf_arch_native()->machine)
        return NULL;
    const struct jitscope_vm_reader *reader = jitscope_vm_find_reader(
        jitscope_binary_module(binary), jitscope_elf_is_program(image), exports, image);
    if (!reader)
        jitscope_elf_forget_names(image);
    return reader;
}

const struct jitscope_companion *jitscope_companions_find(struct jitscope_companions *companions,
                                                          struct jitscope_binary *original, uint64_t time) {
    uint64_t serial = jitscope_binary_serial(original);
    struct jitscope_companion *companion = jitscope_table_get_pointer(&companions->by_serial, serial);
    if (!companion) {
        struct jitscope_binary *binary = jitscope_binary_companion(original);
        if (!binary)
            return NULL;
        companion = jitscope_must_allocate(1, sizeof *companion);
        *companion = (struct jitscope_companion){.binary = binary, .reader = find_reader(binary)};
        jitscope_must_succeed(jitscope_table_put(&companions->by_serial, serial, (uintptr_t)companion));
    }
    companion->last_used = time;
    return companion;
}

void jitscope_companions_sweep(struct jitscope_companions *companions, uint64_t time) {
    if (time < companions->swept_at + SWEEP_INTERVAL &&
        companions->by_serial.count < 2 * companions->count_when_swept + NEW_BEFORE_SWEEP)
        return;
    struct jitscope_table kept = {0};
    for (size_t i = 0; i < companions->by_serial.capacity; i++) {
        const struct jitscope_table_entry *entry = &companions->by_serial.entries[i];
        struct jitscope_companion *companion = (void *)(uintptr_t)entry->value;
        if (companion && (jitscope_binary_is_shared(companion->binary) ||
                          (companion->reader && time < companion->last_used + IDLE_LIFE_OF_VM)))
            jitscope_must_succeed(jitscope_table_put(&kept, entry->key, entry->value));
        else
            close_companion(companion);
    }
    jitscope_table_free(&companions->by_serial);
    *companions = (struct jitscope_companions){kept, time, kept.count};
}
