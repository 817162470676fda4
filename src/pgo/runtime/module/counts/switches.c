#include "pgo/runtime/module/counts/switches.h"

#include "format/pgo/profraw_image.h"
#include "pgo/runtime/module/counts/interface.h"
#include "pgo/runtime/module/counts/sites.h"

struct jitscope_module_switches jitscope_module_switches;

void __llvm_profile_reset_counters(void) {
    jitscope_module_switches.dumped = false;
    if (jitscope_module_switches.counts_must_stay)
        return;
    struct jitscope_sections sections;
    jitscope_sections_find(&sections);
    jitscope_raw_image_clear_counts(&sections.image, (uint8_t *)sections.image.counters.data,
                                    (uint8_t *)sections.image.bitmap.data);
    jitscope_module_sites_reset(&sections);
}

void __llvm_profile_set_dumped(void) {
    jitscope_module_switches.dumped = true;
}

int __llvm_profile_is_continuous_mode_enabled(void) {
    return jitscope_module_switches.continuous;
}

void __llvm_profile_enable_continuous_mode(void) {
    jitscope_module_switches.wants_continuous = true;
}

void __llvm_profile_disable_continuous_mode(void) {
    jitscope_module_switches.wants_continuous = false;
}

/* compiler-rt must be told this before continuous mode is enabled. We ask the system when we map the file. */
void __llvm_profile_set_page_size(unsigned size) {
    (void)size;
}

void __llvm_profile_set_timestamp(uint64_t *timestamp) {
    jitscope_rt_timestamp_set(timestamp);
}
