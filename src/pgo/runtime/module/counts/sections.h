/* The profile sections of the executable or shared library that this copy of the runtime is linked into. */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_COUNTS_SECTIONS_H
#define JITSCOPE_PGO_RUNTIME_MODULE_COUNTS_SECTIONS_H

#include "format/pgo/profraw_write.h"

/* A symbol that the compiler or the linker may define in this module. */
#define JITSCOPE_IF_DEFINED extern __attribute__((weak, visibility("hidden")))

/* Most linkers give an undefined one the address 0, but gold adds the load address to that. */
JITSCOPE_IF_DEFINED const char jitscope_never_defined[];
#define JITSCOPE_IS_DEFINED(symbol) (&(symbol) && (const void *)&(symbol) != jitscope_never_defined)

/* Code built for continuous mode adds these to the address of every counter and bitmap. */
JITSCOPE_IF_DEFINED intptr_t __llvm_profile_counter_bias, __llvm_profile_bitmap_bias;

enum { JITSCOPE_MAX_BUILD_ID_SIZE = 128 };

/* The image points into the struct, which therefore stays where it is. */
struct jitscope_sections {
    struct jitscope_raw_image image;
    struct jitscope_raw_section nodes; /* the compiler's pool for values */
    bool has_version_symbol;
    struct {
        uint64_t size;
        uint8_t bytes[JITSCOPE_MAX_BUILD_ID_SIZE];
    } build_id;
};

/* The image has the counters where they are now. Returns false, with the sections found all
 * the same, if the records are of no version that we know. */
bool jitscope_sections_find(struct jitscope_sections *sections);

/* Parts of the same, for calls that are made often. */
uint64_t jitscope_sections_version(void);
struct jitscope_raw_section jitscope_sections_nodes(void);

static inline struct jitscope_profraw_record_layout jitscope_sections_layout(void) {
    return jitscope_profraw_record_layout(jitscope_sections_version() & JITSCOPE_PROFRAW_VERSION_MASK,
                                          sizeof(uint64_t));
}

static inline struct jitscope_raw_section jitscope_section_between(const void *start, const void *stop) {
    return (struct jitscope_raw_section){start, (uintptr_t)stop - (uintptr_t)start};
}

/* Puts other sections, such as a copy of a device's, in the place of the module's. They have no vtables. */
void jitscope_sections_replace(struct jitscope_sections *sections, struct jitscope_raw_section records,
                               struct jitscope_raw_section counters, struct jitscope_raw_section bitmap,
                               struct jitscope_raw_section names);

#endif
