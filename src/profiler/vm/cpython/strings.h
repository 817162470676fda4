/* Turns str objects into UTF-8. */
#ifndef JITSCOPE_PROFILER_VM_CPYTHON_STRINGS_H
#define JITSCOPE_PROFILER_VM_CPYTHON_STRINGS_H

#include "profiler/vm/cpython/layout.h"

enum { JITSCOPE_CPYTHON_STRING_HEAD_SIZE = 256, JITSCOPE_CPYTHON_LONGEST_TEXT = 1024 };

struct jitscope_cpython_string {
    uint64_t address;
    /* The object's first bytes, which are usually all. The caller reads them, together with other things. */
    uint8_t head[JITSCOPE_CPYTHON_STRING_HEAD_SIZE];
    size_t head_size;

    size_t size; /* of the text, with its NUL; 0 if this is no string */
    char text[JITSCOPE_CPYTHON_LONGEST_TEXT];
};

/* Sets `size` and `text`. A text that is too long loses its end. */
void jitscope_cpython_string_decode(struct jitscope_cpython_string *string,
                                    const struct jitscope_cpython_layout *layout,
                                    const struct jitscope_vm_memory *memory);

#endif
