/* The JVM's -XX flags. */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_FLAGS_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_FLAGS_H

#include "profiler/vm/hotspot/jvm.h"

struct jitscope_hotspot_flag {
    uint64_t address; /* of its value; 0 if this JVM has no such flag */
    bool is_on;
    bool is_default; /* nobody has set it, either way */
};

struct jitscope_hotspot_flags {
    struct jitscope_hotspot_flag debug_non_safepoints, unlock_diagnostic, print_final, use_jvmci;
    struct jitscope_hotspot_flag compressed_oops, use_zgc, generational_zgc;
};

struct jitscope_hotspot_flags jitscope_hotspot_flags_read(const struct jitscope_hotspot_jvm *jvm);

#endif
