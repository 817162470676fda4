/* The profile sections of the executable or shared library that this copy of the runtime is linked into. */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_SECTIONS_H
#define JITSCOPE_PGO_RUNTIME_MODULE_SECTIONS_H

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
    bool has_version_symbol;
    struct {
        uint64_t size;
        uint8_t bytes[JITSCOPE_MAX_BUILD_ID_SIZE];
    } build_id;
};

/* Needs no libc. The image has the counters where they are now. Returns false, with the sections found all
 * the same, if the records are of no version that we know. */
bool jitscope_sections_find(struct jitscope_sections *sections);

#endif
