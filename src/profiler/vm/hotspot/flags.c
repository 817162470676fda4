#include "profiler/vm/hotspot/flags.h"

enum { WORD = sizeof(uint64_t), MAX_FLAGS = 8192, ORIGIN_MASK = 15 };

static struct jitscope_hotspot_flag *slot_for(struct jitscope_hotspot_flags *flags, const char *name) {
    const struct {
        const char *name;
        struct jitscope_hotspot_flag *flag;
    } slots[] = {
        {"DebugNonSafepoints", &flags->debug_non_safepoints},
        {"UnlockDiagnosticVMOptions", &flags->unlock_diagnostic},
        {"PrintFlagsFinal", &flags->print_final},
        {"UseJVMCICompiler", &flags->use_jvmci},
        {"UseCompressedOops", &flags->compressed_oops},
        {"UseZGC", &flags->use_zgc},
        {"ZGenerational", &flags->generational_zgc},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(slots); i++)
        if (strcmp(name, slots[i].name) == 0)
            return slots[i].flag;
    return NULL;
}

struct jitscope_hotspot_flags jitscope_hotspot_flags_read(const struct jitscope_hotspot_jvm *jvm) {
    const struct jitscope_hotspot_layout *layout = &jvm->layout;
    struct jitscope_hotspot_flags flags = {0};
    if (layout->flag.size == JITSCOPE_HOTSPOT_ABSENT || layout->flag.origin == JITSCOPE_HOTSPOT_ABSENT)
        return flags;
    uint64_t count = jitscope_vm_read_u64(jvm->memory, layout->statics.flag_count);
    struct jitscope_hotspot_struct entry = {
        .address = jitscope_vm_read_u64(jvm->memory, layout->statics.flags), .size = layout->flag.size};
    for (size_t i = 0; i < JITSCOPE_MIN(count, MAX_FLAGS); i++, entry.address += entry.size) {
        if (!jitscope_vm_read(jvm->memory, entry.address, entry.bytes, entry.size))
            break;
        char name[32];
        jitscope_hotspot_text_read(jvm->memory, jitscope_hotspot_field(&entry, layout->flag.name, WORD), name,
                                   sizeof name);
        struct jitscope_hotspot_flag *flag = slot_for(&flags, name);
        uint64_t address = jitscope_hotspot_field(&entry, layout->flag.address, WORD);
        uint8_t value;
        if (flag && jitscope_vm_read(jvm->memory, address, &value, 1) && value <= 1)
            *flag = (struct jitscope_hotspot_flag){
                address, value, !(jitscope_hotspot_field(&entry, layout->flag.origin, 1) & ORIGIN_MASK)};
    }
    return flags;
}
