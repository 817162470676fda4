/* Finds V8's own tables in its binary, which may be stripped.
 *
 * Few of them are exported, and from node 24 none. One that has no symbol is searched for by its shape.
 */
#ifndef JITSCOPE_PROFILER_VM_V8_IMAGE_H
#define JITSCOPE_PROFILER_VM_V8_IMAGE_H

#include "profiler/vm/v8/positions.h"

enum { JITSCOPE_V8_MAX_ROW_SIZE = 32 };

/* The builtins that V8's build compiled into the binary. */
struct jitscope_v8_blob {
    uint64_t code;
    uint64_t rows; /* for each builtin; they start with the offset and size of its code */
    size_t row_size;
};

/* A row of V8's table of the builtins' names. */
struct jitscope_v8_builtin_name {
    uint64_t name;
    uint32_t kind;
    uint32_t unused[3];
};

/* Fails until V8 has been initialised. */
bool jitscope_v8_image_find_blob(const struct jitscope_vm_subject *subject,
                                 struct jitscope_v8_blob *blob_out);

/* Returns its address, or 0. */
uint64_t jitscope_v8_image_find_names(const struct jitscope_vm_subject *subject,
                                      const struct jitscope_v8_blob *blob);

void jitscope_v8_image_find_bytecode_sizes(const struct jitscope_vm_subject *subject,
                                           const struct jitscope_v8_blob *blob,
                                           struct jitscope_v8_bytecode_sizes *sizes_out);

/* Returns the words of the variables that start as zeros, to be freed. */
uint64_t *jitscope_v8_image_read_variables(const struct jitscope_vm_subject *subject, size_t *count_out);

#endif
